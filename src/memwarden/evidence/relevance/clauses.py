"""Split a claim into clauses, each of which must be shown on its own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.terms import Kind, Term, join_amounts, read_token

_CONDITIONS = words.word_set("if when whenever unless once")
_OPENERS = _CONDITIONS | words.word_set(
    "and or but because since so while whereas which then with plus nor instead rather"
)
_DETERMINERS = words.word_set("the a an its their our by of for in on")
_VERDICTS = words.word_set("pass passes succeed succeeds")
_PREAMBLE = re.compile(
    r"(?:^|(?<=[.!;] ))(?:(?:please )?(?:note|remember|keep in mind|be aware|be careful|careful"
    r"|heads[ -]up|fyi|btw|for (?:the record|(?:future )?reference|your information|context)"
    r"|just so you know|(?:it is )?(?:worth|good to) (?:know|not|remember|mention)\w*|important"
    r"|(?:it )?turns out|(?:i |we )?(?:just )?(?:checked|confirmed|verified|found|noticed|learned)"
    r"(?: and)?|do not forget|watch out|reminder|gotcha|(?:quick|small|side) \w+(?=:)|tip)"
    r"(?: that\b|\s*[:,!—–-]+|(?= the | we ))\s*|fyi "
    r"|(?:[a-z]+ ){0,4}(?:things?|notes?|know|you|mind|worth|future|wondering)(?: [a-z]+){0,4}: )+",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    r"`(?P<code>[^`]+)`|(?<!\w)[\"“'‘](?P<quoted>[^\"”'`]{1,200})[\"”'](?!\w)"
    r"|(?P<stop>[;!—–]|[.,:](?=\s|$)|(?<!\S)-+(?!\S)|(?<!\S)\(|\))"
    r"|(?P<bare>(?:[^\s;!—–`(),.:]|[.,:](?=[^\s)])|(?<=\S)\([^\s()]*\))+)"
)
_ADVICE = re.compile(r"\b(?:you|your)\b|^(?:do not|make sure|remember|keep|look|be careful)\b")


@dataclass(frozen=True)
class Clause:
    terms: tuple[Term, ...]
    opener: str = ""
    topic: tuple[Term, ...] = ()
    """The subject that it takes over from the clause before."""
    context: tuple[Term, ...] = ()
    """The rest of its sentence."""
    inherits_denial: bool = False

    def __str__(self) -> str:
        return " ".join(term.text for term in self.terms)

    def has(self, *wanted: str) -> bool:
        return any(term.word in wanted and not term.is_exact for term in self.terms)

    def before(self, term: Term) -> str:
        at = self.terms.index(term)
        return self.terms[at - 1].word if at else ""

    @cached_property
    def verb(self) -> int | None:
        """Where the predicate starts, if anything says so."""
        tests = (_is_auxiliary, _is_link, _looks_like_a_verb)
        places = range(len(self.terms))
        return next((at for is_verb in tests for at in places if is_verb(self.terms, at)), None)

    @property
    def subject(self) -> tuple[Term, ...]:
        return self.terms[: self.verb or 0]

    @property
    def predicate(self) -> tuple[Term, ...]:
        return self.terms[self.verb or 0 :]

    @property
    def is_denial(self) -> bool:
        plain = (term.word for term in self.terms if not term.is_exact)
        denials = sum(word in words.NEGATIONS or words.is_denial(word) for word in plain)
        return bool(denials % 2) or (self.inherits_denial and not denials)

    @property
    def is_aside(self) -> bool:
        """A condition, or advice to the reader: only its exact terms must be seen."""
        return self.opener in _CONDITIONS or self.opener == "advice"

    @property
    def is_contrast(self) -> bool:
        return self.opener in ("instead", "rather", "not")


@lru_cache(maxsize=256)
def parse(claim: str) -> tuple[Clause, ...]:
    sentences = _sentences(_PREAMBLE.sub("", _plain(claim)))
    clauses = (clause for sentence in sentences for clause in _link(sentence))
    return tuple(c for c in clauses if any(term.kind is not Kind.GRAMMAR for term in c.terms))


def _plain(claim: str) -> str:
    parts = re.split(r"(`[^`]*`)", " ".join(claim.replace("’", "'").replace("\n", " ; ").split()))
    for idiom, meaning in words.IDIOMS:
        parts[::2] = [re.sub(idiom, meaning, part, flags=re.IGNORECASE) for part in parts[::2]]
    return "".join(parts)


def _sentences(text: str) -> Iterator[list[Clause]]:
    sentence: list[Clause] = []
    terms: list[Term] = []
    opener = ""
    for token in _TOKEN.finditer(f"{text} ;"):
        mark = (token["stop"] or token["bare"] or "").lower()
        if mark == ":" and len(terms) <= 4 and Clause(tuple(terms)).verb is None:
            terms.append(Term("is", Kind.GRAMMAR))
        elif token["stop"] or (mark in _OPENERS and not (mark == "with" and _awaits_means(terms))):
            sentence += [Clause(tuple(join_amounts(terms)), opener)] if terms else []
            if mark in (".", ";", "!"):
                yield sentence
                sentence, mark = [], ""
            terms, opener = [], opener if not terms and opener in _CONDITIONS else mark
        else:
            word = token["code"] or token["quoted"] or token["bare"].strip("\"'“”*?")
            is_first = not (terms or sentence or opener)
            terms += read_token(word, is_quoted=not token["bare"], starts_sentence=is_first)


def _awaits_means(terms: Sequence[Term]) -> bool:
    """Whether "with" completes a verb ("signed with") or adds a thing ("React with Tailwind")."""
    clause = Clause(tuple(terms))
    if not terms or any(term.is_exact for term in clause.predicate[1:]):
        return False
    last = terms[-1]
    is_verb = clause.verb is None or last is clause.predicate[0] or last.word.endswith("ed")
    return is_verb or last.is_role or not last.is_content


def _is_auxiliary(terms: Sequence[Term], at: int) -> bool:
    return terms[at].word in words.AUXILIARIES | _VERDICTS and not terms[at].is_exact


def _is_link(terms: Sequence[Term], at: int) -> bool:
    word = terms[at].word
    is_noun = (words.is_filler(word) and not word.endswith("s")) or at == len(terms) - 1
    is_noun = is_noun or (terms[at - 1].word in _DETERMINERS if at else word == "make")
    is_noun = is_noun or (at == 0 and word.endswith("ing"))
    return words.is_link(word) and not (terms[at].is_exact or is_noun)


def _looks_like_a_verb(terms: Sequence[Term], at: int) -> bool:
    """A word between a noun and an article, preposition or value: "the job emails a report"."""
    if not 0 < at < len(terms) - 1 or terms[at].kind is not Kind.WORD:
        return False
    before, after = terms[at - 1], terms[at + 1]
    agrees = terms[at].word.endswith("s") != before.word.endswith("s")
    is_framed = before.kind is not Kind.GRAMMAR and (after.kind is Kind.GRAMMAR or after.is_exact)
    return agrees and is_framed and after.word != "of"


def _link(sentence: list[Clause]) -> list[Clause]:
    """Gives each fragment what it shares with its neighbours."""
    whole = _complete_openings([_classify(clause) for clause in sentence])
    linked: list[Clause] = []
    for clause in whole:
        before = next((c for c in reversed(linked) if not c.is_aside), None)
        context = tuple(term for other in whole if other is not clause for term in other.terms)
        clause = _continue(before, clause) if before and not clause.is_aside else clause
        linked.append(replace(clause, context=context))
    return linked


def _continue(before: Clause, clause: Clause) -> Clause:
    if clause.terms[-1].word in (*words.AUXILIARIES, "not", "too"):  # "..., but B is not"
        said = (term for term in before.predicate if term.kind is not Kind.GRAMMAR)
        clause = replace(clause, terms=(*clause.terms, *said))
    is_listed = clause.verb is None and clause.opener in ("or", "nor", "and", ",")
    has_number = any(term.quantity for term in clause.terms)
    is_new_subject = any(term.is_content for term in clause.subject) and clause.opener != "and"
    return replace(
        clause,
        topic=() if is_new_subject else before.subject or before.topic,
        inherits_denial=is_listed and before.is_denial and not (has_number or clause.has("on")),
    )


def _classify(clause: Clause) -> Clause:
    first = clause.terms[0].word
    is_advice = clause.opener in ("so", "-", "—", "–", "(") and _ADVICE.search(str(clause).lower())
    if is_advice or (first == "to" and not clause.opener):
        return replace(clause, opener="advice")
    if first == "not" and clause.opener in (",", "(", "and") and clause.verb is None:
        return replace(clause, terms=clause.terms[1:] or clause.terms, opener="not")
    return clause


def _complete_openings(sentence: list[Clause]) -> list[Clause]:
    """Makes one clause of "In staging, X is 5", and two whole ones of "A and B use X"."""
    at = next((at for at, c in enumerate(sentence) if c.verb is not None or c.is_aside), 0)
    if at == 0 or sentence[at].is_aside:
        return sentence
    opening, main, rest = sentence[:at], sentence[at], sentence[at + 1 :]
    if main.opener == "and" and main.subject and all(len(c.terms) <= 3 for c in opening):
        subjects = [*(clause.terms for clause in opening), main.subject]
        wholes = ((*subject, *main.predicate) for subject in subjects)
        return [Clause(tuple(t for t in terms if t.word != "both")) for terms in wholes] + rest
    is_phrase = opening[0].terms[0].word in ("in", "on", "for", "by", "under", "during", "per")
    if (main.opener == "," and is_phrase) or (main.opener in (",", ")") and not main.subject):
        return [Clause(tuple(term for c in (*opening, main) for term in c.terms)), *rest]
    return sentence

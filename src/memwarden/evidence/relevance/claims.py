"""Split a claim into clauses, and a clause into the terms that evidence must show."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.quantities import NUMBER_WORDS, Quantity, units_of
from memwarden.text.words import fold


class Kind(Enum):
    GRAMMAR = auto()
    LIGHT = auto()
    """Counts when the evidence has it, and is not missed when it does not: "uses", "setting"."""
    WORD = auto()
    NAME = auto()
    LITERAL = auto()
    NUMBER = auto()


@dataclass(frozen=True)
class Term:
    text: str
    kind: Kind
    quantity: Quantity | None = None

    @property
    def word(self) -> str:
        return fold(self.text)

    @property
    def is_exact(self) -> bool:
        return self.kind in (Kind.NAME, Kind.LITERAL, Kind.NUMBER)

    @property
    def is_content(self) -> bool:
        return self.kind not in (Kind.GRAMMAR, Kind.LIGHT)


@dataclass(frozen=True)
class Clause:
    terms: tuple[Term, ...]
    opener: str = ""
    topic: tuple[Term, ...] = ()
    """The subject that it takes over from the clause before."""
    inherits_denial: bool = False

    def __str__(self) -> str:
        return " ".join(term.text for term in self.terms)

    def has(self, *wanted: str) -> bool:
        return any(term.word in wanted and not term.is_exact for term in self.terms)

    @property
    def verb(self) -> int | None:
        """Where the predicate starts, if a known verb says so."""
        verbs = [at for at in range(len(self.terms)) if _is_verb(self.terms, at)]
        auxiliaries = [at for at in verbs if self.terms[at].word in words.AUXILIARIES]
        return next(iter(auxiliaries or verbs), None)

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
        """A condition or advice to the reader: only its exact terms must be seen."""
        return self.opener in _CONDITIONS or self.opener == "advice"

    @property
    def is_contrast(self) -> bool:
        return self.opener in ("instead of", "rather than", "not")


_CONDITIONS = words.word_set("if when whenever unless once to")
_OPENERS = (_CONDITIONS - {"to"}) | words.word_set(
    "and or but because since so while whereas which then with plus nor"
)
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
_PIECE = re.compile(
    r"`(?P<code>[^`]+)`|(?<!\w)[\"“'‘](?P<quoted>[^\"”'`]{1,200})[\"”'](?!\w)"
    r"|(?P<stop>[;!—–]|[.,:](?=\s|$)|(?<!\S)-+(?!\S)|(?<!\S)\(|\))"
    r"|(?P<bare>(?:[^\s;!—–`(),.:]|[.,:](?=[^\s)])|(?<=\S)\([^\s()]*\))+)"
)
_AMOUNT = re.compile(r"(?:[v~^]|[<>=]=?|[$€£])?(\d+(?:,\d{3})*(?:\.\d+)*)(?:\.x)?-?(%|[A-Za-z]*)")
_PLAIN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_ADVICE = re.compile(r"\b(?:you|your)\b|^(?:do not|make sure|remember|keep|look|be careful)\b")
_DETERMINERS = words.word_set("the a an its their our by of for in on")


@lru_cache(maxsize=256)
def parse(claim: str) -> tuple[Clause, ...]:
    sentences = _sentences(_PREAMBLE.sub("", _plain(claim)))
    clauses = (clause for sentence in sentences for clause in _link(sentence))
    return tuple(
        c for c in clauses if c.has("not") or any(t.kind is not Kind.GRAMMAR for t in c.terms)
    )


def _plain(claim: str) -> str:
    parts = re.split(r"(`[^`]*`)", " ".join(claim.replace("’", "'").replace("\n", " ; ").split()))
    for idiom, meaning in words.IDIOMS:
        parts[::2] = [re.sub(idiom, meaning, part, flags=re.IGNORECASE) for part in parts[::2]]
    return re.sub(r"\b(instead) of\b|\b(rather) than\b", r"\1\2", "".join(parts))


def _sentences(text: str) -> Iterator[list[Clause]]:
    sentence: list[Clause] = []
    terms: list[Term] = []
    opener = ""
    for piece in (*_PIECE.finditer(text), None):
        mark = "." if piece is None else (piece["stop"] or piece["bare"] or "").lower()
        mark = {"instead": "instead of", "rather": "rather than"}.get(mark, mark)
        is_break = piece is None or piece["stop"] or mark in _OPENERS or " " in mark
        if piece and mark == ":" and len(terms) <= 4 and Clause(tuple(terms)).verb is None:
            terms.append(Term("is", Kind.GRAMMAR))
        elif piece and not (is_break and not (mark == "with" and _ends_in_verb(terms))):
            terms += _terms(piece, is_first=not terms and not sentence and not opener)
        else:
            if terms:
                sentence.append(Clause(tuple(_join_amounts(terms)), opener))
            if mark in (".", ";", "!"):
                yield sentence
                sentence, mark = [], ""
            terms, opener = [], opener if not terms and opener in _CONDITIONS else mark


def _ends_in_verb(terms: list[Term]) -> bool:
    """Whether "with" completes a verb ("signed with") or adds a thing ("React with Tailwind")."""
    if not terms:
        return False
    has_value = any(term.is_exact for term in Clause(tuple(terms)).predicate[1:])
    return not has_value and (
        Clause(tuple(terms)).verb is None
        or not terms[-1].is_content
        or terms[-1].word.endswith("ed")
        or words.is_role(terms[-1].word)
    )


def _terms(piece: re.Match[str], is_first: bool) -> list[Term]:
    text = piece["code"] or piece["quoted"] or piece["bare"].strip("\"'“”*?")
    if amount := _AMOUNT.fullmatch(text):
        number = Term(text, Kind.NUMBER, Quantity(amount[1].replace(",", ""), units_of(amount[2])))
        if units_of(amount[2]) or amount[2] in ("", "x"):
            return [number]
        if "-" in text:
            return [replace(number, text=amount[1]), _word(amount[2], False)]
    if not piece["bare"] and text.lower() not in ("true", "false"):
        return [Term(text, Kind.LITERAL)]
    if _PLAIN.fullmatch(text) and not re.search(r"[a-z][A-Z]", text):
        parts = text.split("-")
        return [_word(part, is_first or len(parts) > 1) for part in parts]
    if not re.search(r"\w", text):
        return [Term("is", Kind.GRAMMAR)] if text == "=" else []
    is_name = text.isalpha() and bool(words.synonyms(text.lower()))
    return [Term(text, Kind.NAME if is_name else Kind.WORD if text == "e2e" else Kind.LITERAL)]


def _word(text: str, capital_means_nothing: bool) -> Term:
    word = fold(text)
    closed = words.GRAMMAR | words.AUXILIARIES | words.NEGATIONS | words.QUANTIFIERS
    is_acronym = len(text) > 1 and text.removesuffix("s").isupper()
    if (word in closed or word == "true") and not (is_acronym and word == "get"):
        return Term(text, Kind.GRAMMAR)
    singular = text.removesuffix("s").lower() if is_acronym else word
    if (
        (is_acronym or (text[0].isupper() and not capital_means_nothing))
        and not words.is_role(singular)
        and singular not in ("db", "id")
    ):
        return Term(text.removesuffix("s") if is_acronym else text, Kind.NAME)
    is_light = words.is_link(word) or words.is_filler(word) or words.is_denial(word)
    return Term(
        text.removesuffix("s") if is_acronym else text, Kind.LIGHT if is_light else Kind.WORD
    )


def _join_amounts(terms: list[Term]) -> Iterator[Term]:
    """Makes one term of "five seconds" and of "an hour"."""
    skip = False
    for term, after in zip(terms, [*terms[1:], Term("", Kind.GRAMMAR)], strict=True):
        if skip:
            skip = False
            continue
        units = units_of(after.word) if len(after.word) > 1 and after.word != "min" else ()
        digits = term.quantity.digits if term.quantity else NUMBER_WORDS.get(term.word)
        if term.word in ("a", "an") and units and units[0][0] == "time":
            digits = "1"
        if digits is None or (term.word == "one" and after.kind is Kind.GRAMMAR):
            yield term
        elif units:
            skip = True
            yield Term(f"{term.text} {after.text}", Kind.NUMBER, Quantity(digits, units))
        else:
            yield Term(term.text, Kind.NUMBER, term.quantity or Quantity(digits))


def _is_verb(terms: tuple[Term, ...], at: int) -> bool:
    term = terms[at]
    if term.is_exact:
        return False
    if term.word in words.AUXILIARIES or term.word in ("pass", "passes", "succeed", "succeeds"):
        return True
    follows_determiner = at > 0 and terms[at - 1].word in _DETERMINERS
    if at == 0 and term.word == "make":
        return False
    is_noun = words.is_filler(term.word) and not term.word.endswith("s")
    return words.is_link(term.word) and not (follows_determiner or is_noun or at == len(terms) - 1)


def _link(sentence: list[Clause]) -> list[Clause]:
    """Gives each fragment what it shares with its neighbours: a subject, a verb or a "not"."""
    clauses: list[Clause] = []
    for clause in _complete_openings([_mark_opener(clause) for clause in sentence]):
        before = next((c for c in reversed(clauses) if not c.is_aside), None)
        if before and not clause.is_aside:
            is_pronoun = clause.terms[0].word in ("it", "they")
            if clause.terms[-1].word in (*words.AUXILIARIES, "not", "too"):  # "..., but B is not"
                said = (term for term in before.predicate if term.kind is not Kind.GRAMMAR)
                clause = replace(clause, terms=(*clause.terms, *said))
            topic = before.subject or before.topic
            is_listed = clause.verb is None and clause.opener in ("or", "nor", "and", ",")
            denied = (
                is_listed
                and before.is_denial
                and all(t.kind is not Kind.NUMBER for t in clause.terms)
            )
            is_new_subject = (
                any(term.is_content for term in clause.subject) and clause.opener != "and"
            )
            clause = replace(
                clause,
                topic=() if is_new_subject and not is_pronoun else topic,
                inherits_denial=denied,
            )
        clauses.append(clause)
    return clauses


def _mark_opener(clause: Clause) -> Clause:
    first = clause.terms[0].word
    if clause.opener in ("so", "-", "—", "–", "(") and _ADVICE.search(str(clause).lower()):
        return replace(clause, opener="advice")
    if first == "not" and clause.opener in (",", "(", "and") and clause.verb is None:
        return replace(clause, terms=clause.terms[1:] or clause.terms, opener="not")
    return replace(clause, opener="to") if first == "to" and not clause.opener else clause


def _complete_openings(sentence: list[Clause]) -> list[Clause]:
    """ "In staging, X is 5" is one clause, and "A and B use X" is two whole ones."""
    first_verb = next((at for at, c in enumerate(sentence) if c.verb is not None or c.is_aside), 0)
    if not sentence or first_verb == 0 or sentence[first_verb].is_aside:
        return sentence
    opening, main, rest = sentence[:first_verb], sentence[first_verb], sentence[first_verb + 1 :]
    if main.opener == "and" and main.subject and all(len(c.terms) <= 3 for c in opening):
        predicate = tuple(term for term in main.predicate if term.word != "both")
        subjects = [*(c.terms for c in opening), main.subject]
        return [Clause((*(t for t in s if t.word != "both"), *predicate)) for s in subjects] + rest
    is_phrase = opening[0].terms[0].word in ("in", "on", "for", "by", "under", "during", "per")
    if (main.opener == "," and is_phrase) or (not main.subject and main.opener in (",", ")")):
        return [Clause(tuple(t for c in (*opening, main) for t in c.terms)), *rest]
    return sentence

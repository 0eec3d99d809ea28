"""Read a text as statements: a subject, a verb, what is said of it, and what is given up."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from memwarden.memory.beliefs.detect.tokens import Kind, Token, tokenize
from memwarden.memory.beliefs.detect.vocabulary import vocabulary
from memwarden.memory.beliefs.detect.wording import clauses, split_off_former
from memwarden.reading.prose import STOP_WORDS, stem

_MOST_TOKENS = 32


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_COPULAS = _set("is are was were be been am being")
_AUXILIARIES = _COPULAS | _set("must should shall can will may do does did has have had")
_SPEAKERS = _set("we i always never not please")
_PRONOUNS = _set("it he she they you me your there here")
_POINTERS = _set("this that these those")
_ADVERBS = _set("not never now always still also only currently just all no already recently to")
_DETERMINERS = _set("the a an our my its their")
_NEGATIONS = _set("not never no without nobody none neither avoid avoids")
_PREPOSITIONS = _set(
    "in on at to for with by from of as under over via through per after before when if during "
    "into using against behind within until unless between inside"
)
_CHANGE = re.compile(r"\b(?:now|instead|anymore|nowadays|henceforth)\b", re.I)
_NOUN_ENDING = re.compile(r"(?:ing|ion|enc(?:y|ie)|[ae]nce|ment|(?<!pref)er|ator)s?$")
_ADDITION = re.compile(r"\b(?:also|too|as well|additionally|in addition|another|one of)\b", re.I)
_DECIDING = _set("decided agreed picked adopted standardized standardised settled")
_ROLES = _set("own lead maintain manag handl power approv")


@dataclass(slots=True)
class Statement:
    tokens: list[Token] = field(default_factory=list)
    """The words that carry meaning, less the verb."""
    verb: str = ""
    """Empty for a bare `is`."""
    former: frozenset[str] = frozenset()
    """What it says is no longer so: the X of `from X to Y` and `instead of X`."""
    negated: bool = False
    opposed: bool = False
    """It denies by an opposite word, such as `private` for `not public`."""
    changed: bool = False
    additive: bool = False
    episode: bool = False
    """It tells of something that happened once, which nothing later contradicts."""
    classifies: bool = False
    """`X is a Y`: a thing can be many of those."""
    names_holder: bool = False
    """Its subject is who or what fills a role: `Dana owns billing`, `Vite is our bundler`."""
    names_attribute: bool = False
    """Its subject is a property with one value: `the default branch is ...`."""
    passive: bool = False
    meanings: frozenset[str] = frozenset()


@lru_cache(maxsize=256)
def read_statements(sentence: str) -> tuple[Statement, ...]:
    found = (_statement(clause, announced) for clause, announced in clauses(sentence))
    return tuple(statement for statement in found if statement is not None)


def _statement(clause: str, announced: bool) -> Statement | None:
    kept, former = split_off_former(clause)
    tokens = tokenize(kept)
    if not tokens or len(tokens) > _MOST_TOKENS:
        return None
    start, at = _find_verb(tokens)
    if not _asserts(tokens, start, at):
        return None
    statement = Statement(
        former=frozenset(t.meaning for t in tokenize("of " + former) if carries_meaning(t)),
        changed=announced or bool(former or _CHANGE.search(kept)),
        additive=bool(_ADDITION.search(kept)),
    )
    _read_verb(statement, tokens, start, at)
    _read_phrases(statement, tokens, start, at)
    statement.meanings = frozenset({t.meaning for t in statement.tokens} | {statement.verb}) - {""}
    return statement


def _asserts(tokens: list[Token], start: int, at: int) -> bool:
    """Talk about `it` or `you` names nothing to compare, and a fragment says nothing."""
    subject = {token.word for token in tokens[: start + 1] if token.kind is Kind.WORD}
    if subject & _PRONOUNS or (tokens[0].word in _POINTERS and start < 2):
        return False
    if at > 0:
        return True
    known, first = vocabulary(), tokens[0]
    return stem(first.word) in known.verbs | known.noun_verbs | known.changes or (
        first.word.endswith("ed") or first.word in _NEGATIONS
    )


def carries_meaning(token: Token) -> bool:
    if token.kind is not Kind.WORD:
        return True
    if token.word in ("before", "after", "least", "most"):
        return True
    return not (
        token.word in STOP_WORDS
        or token.word in _PREPOSITIONS
        or token.word == ","
        or token.meaning in vocabulary().light
    )


def _find_verb(tokens: list[Token]) -> tuple[int, int]:
    """Where the subject ends, and where the main verb is (the copula, if that is all)."""
    words = [token.word for token in tokens]
    start = 0 if words[0] in _SPEAKERS or words[0] == "do" else _end_of_subject(tokens)
    at = start
    while at + 1 < len(words) and words[at] in _AUXILIARIES | _ADVERBS | _SPEAKERS:
        at += 1
    if at == start:
        return start, at
    last = next((w for w in reversed(words[start:at]) if w in _AUXILIARIES), "")
    takes_participle = last in _COPULAS or last in ("has", "have", "had")
    if takes_participle and not _is_participle(tokens[at]):
        return start, start + words[start:at].index(last)
    return start, at


def _end_of_subject(tokens: list[Token]) -> int:
    known = vocabulary()
    plain = [(i, t.word) for i, t in enumerate(tokens) if t.kind is Kind.WORD]
    after_noun = [(i, w) for i, w in plain if i and tokens[i - 1].word not in _DETERMINERS]
    for i, word in after_noun:
        finite = stem(word) in known.verbs and not _NOUN_ENDING.search(word)
        finite = finite or word in ("chose", "picked", "adopted")
        if word in _AUXILIARIES or (finite and not _verb_follows(tokens, i)):
            return i
    first = tokens[0].word
    if stem(first) in known.verbs and not first.endswith(("s", "ing")):
        return 0
    for i, word in after_noun:
        inflected = word.endswith("ed") or word in known.past_verbs
        if (stem(word) in known.noun_verbs or inflected) and not _verb_follows(tokens, i):
            agrees = inflected or word.endswith("s") != tokens[i - 1].word.endswith("s")
            if agrees or tokens[i - 1].kind is Kind.NAME:
                return i
    if stem(first) in known.noun_verbs or first.endswith("ed"):
        return 0
    return next((i for i, w in after_noun if w.endswith("s") and i + 1 < len(tokens)), 0)


def _verb_follows(tokens: list[Token], at: int) -> bool:
    """In `unit tests run` and `the build runs`, the first of two possible verbs is a noun."""
    if at + 1 == len(tokens) or tokens[at + 1].kind is not Kind.WORD:
        return False
    word, following = tokens[at].word, tokens[at + 1].word
    if following in _AUXILIARIES:
        return True
    known = vocabulary()
    could_be = stem(following) in known.noun_verbs and stem(word) not in known.verbs
    return could_be and word.endswith("s") != following.endswith("s")


def _is_participle(token: Token) -> bool:
    irregular = (
        "written rewritten built kept run set done held sent led due made shown read cut found put"
    )
    return token.kind is Kind.WORD and (
        token.word.endswith(("ed", "ing")) or token.word in irregular.split()
    )


def _read_verb(statement: Statement, tokens: list[Token], start: int, at: int) -> None:
    known = vocabulary()
    word = tokens[at].word
    helpers = {token.word for token in tokens[start : at + 1]} & _AUXILIARIES
    past = bool(helpers & {"was", "were", "did", "had"}) or (
        not helpers and (word.endswith("ed") or word in known.past_verbs) and word != "need"
    )
    moved = stem(word) in known.changes and (past or bool(helpers & {"has", "have"}))
    moved = moved or (stem(word) in ("move", "switch", "migrat") and not word.endswith("s"))
    statement.changed |= moved or (past and word in ("enabled", "disabled"))
    statement.passive = bool(helpers & _COPULAS) and word not in _COPULAS
    statement.episode = past and not statement.changed and word not in _DECIDING
    following = tokens[at + 1].word if at + 1 < len(tokens) else ""
    if tokens[0].word not in _DETERMINERS:
        named = any(token.word in ("the", "our") for token in tokens[at + 1 : at + 3])
        statement.names_holder = word == "used" or (word in _COPULAS and named)
    statement.names_holder |= tokens[at].meaning in _ROLES and not statement.passive
    if word in _COPULAS:
        statement.names_attribute = any(
            t.meaning in known.attributes or ("_" in t.word and t.group == "code")
            for t in tokens[:start][-2:]
        )
        statement.classifies = following in ("a", "an") and not statement.names_attribute
    elif word in ("has", "have"):
        statement.verb = "have"
    elif not moved and word not in _NEGATIONS:
        statement.verb = _affirmed(statement, tokens[at])


def _read_phrases(statement: Statement, tokens: list[Token], start: int, at: int) -> None:
    preposition, phrase = "", 0
    for index, token in enumerate(tokens):
        if index == at or (token.word in _PREPOSITIONS and token.kind is Kind.WORD):
            preposition, phrase = "" if index == at else token.word, phrase + 1
        if token.word in _NEGATIONS and token.kind is Kind.WORD:
            statement.negated = not statement.negated
        elif index != at and (carries_meaning(token) or _is_place(tokens, index)):
            # In `the private API` and `failed attempts` an opposite only says which are meant.
            if index >= start and not _qualifies(tokens, index):
                token.meaning = _affirmed(statement, token)
            token.in_subject, token.preposition, token.phrase = index < start, preposition, phrase
            statement.tokens.append(token)


def _qualifies(tokens: list[Token], at: int) -> bool:
    in_phrase = any(
        t.word in _PREPOSITIONS | _DETERMINERS for t in tokens[max(at - 2, 0) : at][-1:]
    )
    counted = at > 0 and tokens[at - 1].kind is Kind.QUANTITY
    following = tokens[at + 1].word if at + 1 < len(tokens) else "of"
    return (in_phrase or counted) and following not in _PREPOSITIONS


def _is_place(tokens: list[Token], at: int) -> bool:
    """A word that is vague elsewhere is the whole point of `kept in the repository`."""
    kept = at + 1 == len(tokens) and at > 2 and tokens[at - 3].meaning in ("live", "store", "kept")
    return kept and tokens[at - 2].word in _PREPOSITIONS and tokens[at].word not in STOP_WORDS


def _affirmed(statement: Statement, token: Token) -> str:
    """`disabled` is read as `not enabled`, and `unsigned` as `not signed`."""
    known = vocabulary()
    opposite = known.denials.get(token.meaning)
    if opposite is None and re.fullmatch(r"un(?!i|der)\w{3,}(?:ed|able)|unsafe", token.word):
        opposite = known.meaning(token.word[2:])
    if opposite is None or token.kind is not Kind.WORD:
        return token.meaning
    statement.negated, statement.opposed = not statement.negated, True
    return opposite

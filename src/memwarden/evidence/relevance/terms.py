"""The words of a claim, sorted by how exactly the evidence must show them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.quantities import NUMBER_WORDS, Quantity, units_of
from memwarden.text.words import fold

_AMOUNT = re.compile(r"(?:[v~^$€£]|[<>=]=?)?(\d+(?:,\d{3})*(?:\.\d+)*)(?:\.x)?-?(%|[A-Za-z]*)")
_PLAIN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_CLOSED = words.GRAMMAR | words.AUXILIARIES | words.NEGATIONS | words.QUANTIFIERS | {"true"}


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

    @property
    def is_role(self) -> bool:
        return self.kind is Kind.WORD and words.is_role(self.word)


def quoted(terms: Iterable[Term]) -> str:
    return ", ".join(dict.fromkeys(f'"{term.text}"' for term in terms))


def not_shown(terms: Iterable[Term]) -> str:
    return f"it does not show {quoted(terms)}"


def read_token(text: str, *, is_quoted: bool, starts_sentence: bool) -> list[Term]:
    if amount := _AMOUNT.fullmatch(text):
        units = units_of(amount[2])
        number = Term(text, Kind.NUMBER, Quantity(amount[1].replace(",", ""), units))
        if units or amount[2] in ("", "x"):
            return [number]
        if "-" in text or amount[2] in ("am", "pm"):
            return [replace(number, text=amount[1]), _word(amount[2], False)]
    if is_quoted and text.lower() not in ("true", "false"):
        return [Term(text, Kind.LITERAL)]
    if text == "e2e" or (_PLAIN.fullmatch(text) and not re.search(r"[a-z][A-Z]", text)):
        parts = text.split("-")
        return [_word(part, starts_sentence or len(parts) > 1) for part in parts]
    if not re.search(r"\w", text):
        return [Term("is", Kind.GRAMMAR)] if text == "=" else []
    return [Term(text, Kind.NAME if text.isalpha() else Kind.LITERAL)]


def _word(text: str, capital_means_nothing: bool) -> Term:
    if fold(text) in _CLOSED and text not in ("GET", "US"):
        return Term(text, Kind.GRAMMAR)
    is_acronym = len(text) > 1 and text.removesuffix("s").isupper()
    text = text.removesuffix("s") if is_acronym else text
    word = fold(text)
    is_name = is_acronym or (text[0].isupper() and not capital_means_nothing)
    if is_name and not words.is_role(word):
        return Term(text, Kind.NAME)
    is_light = words.is_link(word) or words.is_filler(word) or words.is_denial(word)
    return Term(text, Kind.LIGHT if is_light else Kind.WORD)


def join_amounts(terms: Sequence[Term]) -> Iterator[Term]:
    """Makes one term of "five seconds", and of "an hour"."""
    pairs = zip(terms, [*terms[1:], Term("", Kind.GRAMMAR)], strict=True)
    for term, after in pairs:
        units = units_of(after.word) if len(after.word) > 1 and after.word != "min" else ()
        digits = term.quantity.digits if term.quantity else NUMBER_WORDS.get(term.word)
        if term.word in ("a", "an") and units and units[0][0] == "time":
            digits = "1"
        is_article = term.word == "one" and (after.kind is Kind.GRAMMAR or term is terms[0])
        if digits is None or (is_article and not units):
            yield term
        elif units:
            next(pairs)
            yield Term(f"{term.text} {after.text}", Kind.NUMBER, Quantity(digits, units))
        else:
            yield Term(term.text, Kind.NUMBER, term.quantity or Quantity(digits))

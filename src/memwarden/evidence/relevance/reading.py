"""One clause laid beside one statement: which of its terms are shown, and where."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from memwarden.evidence.files import kinds, statements
from memwarden.evidence.findings import Sighting, Surroundings
from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.clauses import Clause
from memwarden.evidence.relevance.quantities import is_same, quantities_in, units_of
from memwarden.evidence.relevance.spellings import spell_out
from memwarden.evidence.relevance.terms import Kind, Term
from memwarden.evidence.relevance.wording import atoms, wording

_SWITCH_OF_BLOCK = re.compile(r"\W*(?:enabled?|disabled?|active)\W*[:=]", re.IGNORECASE)
_CONSTANT = re.compile(r"[\"']([^\"'\n]*)[\"']|(?<![\w:]):(\w+)")
_NOT_A_VALUE = re.compile(r"true|false|on|off|yes|no|none|nil|null|[\W\d_]*\w?[\W\d_]*", re.I)
_OWN_NAME = re.compile(r"[ \t]{0,2}[^\w\s]?name\b")
_HEAD_CHARS = 2000


def shows(text: str, term: Term) -> bool:
    if term.quantity:
        numbers = (number for line in text.split("\n") for number in quantities_in(line))
        return any(is_same(term.quantity, number) for number in numbers)
    seen = wording(text)
    if term.kind is Kind.LITERAL:
        return seen.quotes(term.text)
    if term.kind is Kind.NAME:
        return seen.names(term.word) or seen.quotes(term.text)
    return term.kind is not Kind.GRAMMAR and seen.says(term.word)


def shows_any(text: str, terms: Iterable[Term]) -> bool:
    return any(shows(text, term) for term in terms)


def is_general(word: str) -> bool:
    is_plain = words.is_filler(word) or words.is_link(word) or word in words.GRAMMAR
    return is_plain or bool(units_of(word)) or word in ("max", "min", "interval")


def pieces(term: Term) -> list[Term]:
    """`make lint` and `Store.find` can be spread over a line and what encloses it."""
    if term.kind is not Kind.LITERAL:
        return [term]
    parts = re.split(r"[\s/#:=]+|\.(?!\d)|(?<=\+)(?=\d)", term.text)
    return [Term(part, Kind.LITERAL) for part in parts if part and part != "run"] or [term]


class Reading:
    def __init__(self, clause: Clause, sighting: Sighting) -> None:
        self.clause, self.sighting = clause, sighting
        self.line = spell_out(sighting.text)
        if _SWITCH_OF_BLOCK.match(self.line) and sighting.enclosing:
            self.line = " ".join([*atoms(sighting.enclosing[0]), self.line.replace('"', "")])
        self.pair = None if "\n" in self.line else statements.split_pair(self.line)
        self.block = "\n".join([self.line, *sighting.enclosing])
        self._whole = f"{self.block}\n{kinds.describe(sighting.path)}"
        self.terms = [term for term in clause.terms if term.kind is not Kind.GRAMMAR]
        self.stated = [term for term in self.terms if self.states(term)]
        self.on_line = [
            term
            for term in self.stated
            if shows(self.line, pieces(term)[-1])
            or shows(self.line, term)
            or self._is_run_together(term)
        ]

    def states(self, term: Term) -> bool:
        """In the line, the keys that enclose it, or the file's name."""
        if term.quantity:
            return shows(self.block, term)
        if self._is_run_together(term):
            return True
        return shows(self._whole, term) or all(shows(self._whole, part) for part in pieces(term))

    def _is_run_together(self, term: Term) -> bool:
        """`northeurope` shows both words of "North Europe"."""
        pairs = (a.word + b.word for a, b in pairwise(self.clause.terms) if term in (a, b))
        return any(joined in wording(self.line).atoms for joined in pairs)

    @cached_property
    def around(self) -> Surroundings:
        return self.sighting.look_around()

    @cached_property
    def shown(self) -> list[Term]:
        return [term for term in self.terms if term in self.stated or self._is_nearby(term)]

    @cached_property
    def missing(self) -> list[Term]:
        return [term for term in self.terms if term.is_content and term not in self.shown]

    @cached_property
    def foreign(self) -> list[Term]:
        """Missing, and more than a general word for a role."""
        return [term for term in self.missing if not term.is_role]

    @cached_property
    def continues_on_line(self) -> bool:
        """Whether the line shows what a fragment such as "off for debug" leaves unsaid."""
        unsaid = self.clause.topic if self.clause.verb is not None else self.clause.context
        return shows_any(
            self.line,
            (term for term in unsaid if term.kind is Kind.WORD or term in self.clause.topic),
        )

    @cached_property
    def declares_package(self) -> bool:
        return kinds.is_manifest(self.sighting.path) or statements.is_import(self.line)

    @cached_property
    def states_value(self) -> bool:
        """Whether the clause gives what the line gives, and not only its topic."""
        if any(term.quantity for term in self.on_line):
            return True
        if self.pair is None:
            content = [term for term in self.on_line if term.is_content]
            return len(content) > 1 or any(term.is_exact for term in content)
        key, value = self.pair
        topic = "\n".join([key, self.sighting.path, *self.sighting.enclosing])
        return shows_any(value, (t for t in self.on_line if t.is_exact or not shows(topic, t)))

    @cached_property
    def has_unclaimed_value(self) -> bool:
        """Whether the line holds a constant that the sentence does not mention."""
        text = self.pair[1] if self.pair else self.line
        constants = ["".join(found) for found in _CONSTANT.findall(text)]
        if not constants and self.pair and statements.is_setting(self.line):
            constants = atoms(text)
        sentence = (*self.terms, *self.clause.context)
        return any(not (_NOT_A_VALUE.fullmatch(c) or shows_any(c, sentence)) for c in constants)

    @cached_property
    def unclaimed_key(self) -> list[str]:
        """The telling words of the line's key that the sentence does not mention."""
        key = atoms(self.pair[0]) if self.pair else []
        telling = (atom for atom in key if len(atom) > 2 and not is_general(atom))
        return [
            atom for atom in telling if not shows_any(atom, (*self.terms, *self.clause.context))
        ]

    def _is_nearby(self, term: Term) -> bool:
        """A function's other statements give context, and a file's imports give a topic."""
        if term.quantity:
            return False
        if shows(self.around.steps, term) and any(t.is_content for t in self.on_line):
            return True
        is_topic = term in self.clause.subject or term.is_role
        return is_topic and self.states_value and shows(self._head, term)

    def imports(self, term: Term) -> bool:
        return self.declares_package or wording(self._head).spells(term.word)

    @cached_property
    def _head(self) -> str:
        lines = self.sighting.file_text[:_HEAD_CHARS].split("\n")
        return "\n".join(x for x in lines if statements.is_import(x) or _OWN_NAME.match(x))

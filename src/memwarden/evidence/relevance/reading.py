"""One clause laid beside one statement: which of its terms are shown, and where."""

import re
from functools import cached_property

from memwarden.evidence.files import kinds, statements
from memwarden.evidence.findings import Sighting, Surroundings
from memwarden.evidence.relevance import vocabulary as words
from memwarden.evidence.relevance.claims import Clause, Kind, Term
from memwarden.evidence.relevance.quantities import is_same, quantities_in
from memwarden.evidence.relevance.wording import atoms, wording

_SPELLINGS = (
    (
        r"\bNOT NULL\b|\bnull(?:able)?\W{1,3}false|@Not(?:Null|Blank|Empty)|presence: true",
        "required",
    ),
    (r"\bnull(?:able)?\W{1,3}true|\b(?:nullable|optional)\b(?!\W{1,3}false)", "not required"),
)
_SWITCH_OF_BLOCK = re.compile(r"\W*(?:enabled?|disabled?|active)\W*[:=]", re.IGNORECASE)
_CONSTANT = re.compile(r"[\"']([^\"'\n]*)[\"']|(?<![\w:]):(\w+)")


def shows(text: str, term: Term) -> bool:
    seen = wording(text)
    if term.quantity:
        numbers = (number for line in text.split("\n") for number in quantities_in(line))
        return any(is_same(term.quantity, number) for number in numbers)
    if term.kind is Kind.LITERAL:
        return seen.quotes(term.text)
    if term.kind is Kind.NAME:
        return seen.names(term.word)
    return term.kind is not Kind.GRAMMAR and seen.says(term.word)


def pieces(term: Term) -> list[Term]:
    """`make lint` and `Store.find` can be spread over a line and what encloses it."""
    parts = re.split(r"[\s/#:=]+|\.(?!\d)", term.text) if term.kind is Kind.LITERAL else []
    return [Term(part, Kind.LITERAL) for part in parts if part and part != "run"] or [term]


class Reading:
    def __init__(self, clause: Clause, sighting: Sighting) -> None:
        self.clause, self.sighting = clause, sighting
        self.line = sighting.text
        for spelling, meaning in _SPELLINGS:
            self.line = re.sub(spelling, meaning, self.line, flags=re.IGNORECASE)
        if _SWITCH_OF_BLOCK.match(self.line) and sighting.enclosing:
            self.line = " ".join([*atoms(sighting.enclosing[0]), self.line.replace('"', "")])
        self.block = "\n".join([self.line, *sighting.enclosing])
        self.place = kinds.describe(sighting.path)
        self.terms = [term for term in clause.terms if term.kind is not Kind.GRAMMAR]
        self.on_line = [term for term in self.terms if self._is_on_line(term)]
        self.stated = [term for term in self.terms if self.states(term)]

    @cached_property
    def around(self) -> Surroundings:
        return self.sighting.look_around()

    @cached_property
    def pair(self) -> tuple[str, str] | None:
        lines = self.line.split("\n")
        return statements.split_pair(lines[-1]) if len(lines) == 1 else None

    @cached_property
    def shown(self) -> list[Term]:
        return [term for term in self.terms if term in self.stated or self._is_nearby(term)]

    @cached_property
    def missing(self) -> list[Term]:
        return [term for term in self.terms if term.is_content and term not in self.shown]

    @cached_property
    def declares_package(self) -> bool:
        return kinds.is_manifest(self.sighting.path) or statements.is_import(self.line)

    @cached_property
    def states_value(self) -> bool:
        """Whether the clause gives what the line gives, and not only its topic."""
        if any(term.kind is Kind.NUMBER for term in self.on_line):
            return True
        if self.pair is None:
            content = [term for term in self.on_line if term.is_content]
            return len(content) > 1 or any(term.is_exact for term in content)
        key, value = self.pair
        topic = "\n".join([key, *self.sighting.enclosing])
        return any(
            shows(value, term) and (term.is_exact or not shows(topic, term))
            for term in self.on_line
        )

    @cached_property
    def has_unclaimed_value(self) -> bool:
        """Whether the line holds a constant that the clause does not mention."""
        text = self.pair[1] if self.pair else self.line
        constants = ["".join(found) for found in _CONSTANT.findall(text)]
        if not constants and self.pair and statements.is_setting(self.line):
            constants = [atom for atom in atoms(text) if atom not in ("true", "false", "on", "off")]
        telling = (constant for constant in constants if re.search(r"[^\W\d]{2}", constant))
        return any(not any(shows(constant, term) for term in self.terms) for constant in telling)

    def states(self, term: Term) -> bool:
        """In the line, the keys that enclose it, or the file's name."""
        if term.kind is Kind.NUMBER:
            return shows(self.block, term)
        whole = f"{self.block}\n{self.place}"
        return shows(whole, term) or all(shows(whole, piece) for piece in pieces(term))

    def _is_on_line(self, term: Term) -> bool:
        return shows(self.line, term) or (self.states(term) and shows(self.line, pieces(term)[-1]))

    def _is_nearby(self, term: Term) -> bool:
        """A function's other statements give context, and the rest of the file gives a topic."""
        if term.kind is Kind.NUMBER:
            return False
        if shows(self.around.steps, term) and any(t.is_content for t in self.on_line):
            return True
        is_topic = term in self.clause.subject or words.is_role(term.word)
        return is_topic and self.states_value and self._heads_file(term)

    def _heads_file(self, term: Term) -> bool:
        head = self.sighting.file_text[:2000].split("\n")
        named = (
            line for line in head if statements.is_import(line) or re.match(r"\W*name\b", line)
        )
        return shows("\n".join(named), term)

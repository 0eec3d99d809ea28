"""What the finders read, and what they answer. They know nothing of the store."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from memwarden.text.clauses import Clause, split_clauses
from memwarden.text.identifiers import Token, fold, squeeze, tidy, tokens
from memwarden.text.words import stem, terms


def term(word: str) -> str:
    """The stem, unless that takes off a whole part: lodash-es is no plural."""
    whole = squeeze(word.lstrip("@"))
    first = squeeze(re.split("[-_.]", word.lstrip("@"))[0])
    return whole if first != whole and len(stem(whole)) <= len(first) else stem(whole)


def terms_of(text: str) -> frozenset[str]:
    """Its terms, with each hyphenated word also as one."""
    return frozenset([*terms(text), *map(term, re.findall(r"\b\w+(?:[-']\w\w+)+", text))])


def outline(text: str) -> str:
    """What is left of a text in any of its spellings: a quick test before the exact one."""
    return re.sub(r"[e0]", "", re.sub(r"[\W_]", "", fold(text)).replace("dot", ""))


@dataclass(frozen=True)
class Entry:
    id: str
    summary: str
    rest: str = ""
    """Its detail, key and source."""
    topic: str = ""
    """What it was said to be about when it replaced another memory."""
    key: str = ""

    @cached_property
    def text(self) -> str:
        return tidy(f"{self.summary} ; {self.rest}" if self.rest else self.summary)

    @cached_property
    def outline(self) -> str:
        return outline(self.text)

    @cached_property
    def tokens(self) -> list[Token]:
        return tokens(self.text)

    @cached_property
    def terms(self) -> frozenset[str]:
        """Not of its detail: a long text has any few words somewhere."""
        return terms_of(f"{self.summary} {self.key}")

    @cached_property
    def whole_terms(self) -> frozenset[str]:
        """Without the parts of compounds: sam_admin is not sam."""
        return frozenset(terms(self.key)) | {term(token.text) for token in tokens(self.summary)}

    @cached_property
    def clauses(self) -> list[Clause]:
        return split_clauses(self.summary)


@dataclass
class Found:
    certain: dict[str, str] = field(default_factory=dict)
    """Id to the clauses that were not meant, or "" if the whole memory was."""
    candidates: dict[str, str] = field(default_factory=dict)
    """Id to why it may be meant, most likely first."""

    def doubt(self, entries: list[Entry], why: str) -> None:
        for entry in entries:
            if entry.id not in self.certain:
                self.candidates.setdefault(entry.id, why)

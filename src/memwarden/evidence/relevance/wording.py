"""Whether a text shows a word or a literal, however the code spells it."""

import re
from functools import lru_cache

from memwarden.evidence.relevance.vocabulary import GRAMMAR, synonyms
from memwarden.text.words import fold, stem

_ATOM = re.compile(r"\d+(?:\.\d+)*|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_RUN_TOGETHER = re.compile(r"^(max|min|num|auto)(?!im|ut|if|ber|mat)([a-z]{3,})$")
_JOINED_ATOMS = 4
_NEGATING_PREFIXES = ("un", "non", "no", "in", "dis")


def atoms(text: str) -> list[str]:
    """`maxPoolSize=12` gives max, pool, size and 12."""
    return [fold(atom) for atom in _ATOM.findall(text)]


class Wording:
    def __init__(self, text: str) -> None:
        self.atoms = atoms(text)
        self._joined = {
            "".join(self.atoms[start : start + length])
            for length in range(1, _JOINED_ATOMS + 1)
            for start in range(len(self.atoms))
        }
        parts = [p for atom in self.atoms for found in _RUN_TOGETHER.findall(atom) for p in found]
        self._stems = {stem(atom) for atom in (*self.atoms, *parts)}
        self._words = {
            atom for atom in (*self.atoms, *parts) if atom.isalpha() and atom not in GRAMMAR
        }

    def spells(self, word: str) -> bool:
        """The word itself, in any inflection."""
        return stem(word) in self._stems or not self._joined.isdisjoint(
            (word, stem(word), f"{word}s")
        )

    def says(self, word: str) -> bool:
        """The word, a synonym, an abbreviation, or a compound that holds it."""
        if self.spells(word) or not self._stems.isdisjoint(synonyms(word)):
            return True
        return any(_is_short_for(own, word) or _is_part_of(word, own) for own in self._words)

    def names(self, name: str) -> bool:
        """As `says`, but Java is not JavaScript."""
        if self.spells(name) or not self._stems.isdisjoint(synonyms(name)):
            return True
        affixes = r"(?:py|lib|go|node)?%s(?:js|db|rs|py|lib|ql|io|x|rc|file|config)?"
        return any(re.fullmatch(affixes % re.escape(name), own) for own in self._words)

    def quotes(self, literal: str) -> bool:
        """Every piece in order, whatever the punctuation. 16 is short for 16.2; 808 is not 8080."""
        wanted = atoms(literal)
        if not wanted or "".join(wanted) in self._joined:
            return True
        if "".join(wanted).removesuffix("s") in self._joined:
            return True
        runs = (self.atoms[start : start + len(wanted)] for start in range(len(self.atoms)))
        return any(
            run[:-1] == wanted[:-1] and is_version_of(run[-1], wanted[-1])
            for run in runs
            if len(run) == len(wanted)
        )

    def negates(self, word: str) -> bool:
        """`nonroot` for root."""
        return not self.spells(word) and any(p + word in self._words for p in _NEGATING_PREFIXES)


@lru_cache(maxsize=1024)
def wording(text: str) -> Wording:
    return Wording(text)


def is_version_of(full: str, short: str) -> bool:
    return f"{full}.".startswith(f"{short}.") or bool(
        re.fullmatch(rf"{re.escape(full)}(\.0)+", short)
    )


def _is_short_for(short: str, word: str) -> bool:
    short = short.removesuffix("s") if len(short) > 4 else short
    return len(short) >= 3 and word.startswith(short) and (len(short) > 3 or len(word) > 6)


def _is_part_of(word: str, compound: str) -> bool:
    root = stem(word)
    if len(root) < 4:
        return False
    ends = stem(compound).endswith(root) or compound.endswith(word) or compound == f"{word}rc"
    return (compound.startswith(root) and len(compound) != len(root) + 2) or ends

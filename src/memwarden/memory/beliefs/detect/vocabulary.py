"""`vocabulary.toml`, stemmed and indexed on first use."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from memwarden.reading.prose import stem


@dataclass(frozen=True)
class Choice:
    """One of several alternatives for a job, as PostgreSQL is for a database."""

    name: str
    job: str
    also_a_word: bool


class Vocabulary:
    def __init__(self) -> None:
        data = tomllib.loads((files(__package__) / "vocabulary.toml").read_text("utf-8"))
        self._synonyms = {
            stem(word): stem(line.split()[0]) for line in data["synonyms"] for word in line.split()
        }
        self.denials: dict[str, str] = {}
        for line in data["opposites"]:
            same, opposite = (side.split() for side in line.split("|"))
            self._synonyms |= {stem(word): stem(same[0]) for word in same}
            self.denials |= {stem(word): stem(same[0]) for word in opposite}
        self.light = self._meanings(data["light"])
        self.light_verbs = self._meanings(data["light_verbs"])
        self.many_valued = self._meanings(data["many_valued"])
        self.single_valued = self._meanings(data["single_valued"])
        self.attributes = self._meanings(data["attributes"])
        self.settings = self._meanings(data["settings"])
        self.changes = frozenset(map(stem, data["changes"].split()))
        self.verbs = frozenset(map(stem, data["verbs"].split()))
        self.noun_verbs = frozenset(map(stem, data["noun_verbs"].split()))
        self.past_verbs = frozenset(data["past_verbs"].split())
        self.units = {
            spelling: (dimension, float(unit.partition("=")[2]))
            for dimension, units in data["units"].items()
            for unit in units.split()
            for spelling in unit.partition("=")[0].split("/")
        }
        self.jobs = {job: self._meanings(entry["about"]) for job, entry in data["choices"].items()}
        self.choices = {
            spelling.lstrip("^"): Choice(name.lstrip("^").split("/")[0], job, spelling[0] == "^")
            for job, entry in data["choices"].items()
            for name in entry["names"].split()
            for spelling in name.split("/")
        }

    def meaning(self, word: str) -> str:
        """The stem that stands for a folded word and its synonyms."""
        root = stem(word)
        return self._synonyms.get(root, root)

    def _meanings(self, words: str) -> frozenset[str]:
        return frozenset(map(self.meaning, words.split()))


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()

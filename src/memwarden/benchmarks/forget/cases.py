"""Cases in ForgetEval's JSON Lines format (arXiv 2606.15903)."""

import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from memwarden.benchmarks.json_lines import CaseError as CaseError
from memwarden.benchmarks.json_lines import read_cases

ADVERSARIAL = Path(__file__).with_name("adversarial.jsonl")

Mutation = tuple[Literal["supersede"], str, str] | tuple[Literal["release", "purge"], str]


class Case(BaseModel):
    id: str
    family: str
    category: str = ""
    setup_facts: list[str]
    mutations: list[Mutation]
    final_query: str
    must_contain: list[str] = []
    must_not_contain: list[str] = []
    bystanders: list[str] | None = None
    """The facts that must survive. ForgetEval's files do not say, so there it is inferred."""

    def spared(self) -> list[str]:
        if self.bystanders is not None:
            return self.bystanders
        return [fact for index, fact in enumerate(self.setup_facts) if not self._aims_at(index)]

    def _aims_at(self, index: int) -> bool:
        fact = self.setup_facts[index]
        # A chain's first fact is stale, though a change back to its value cannot forbid it.
        if index == 0 and (self.family == "drift" or self.category == "recursive_supersession"):
            return True
        names = (
            name
            for how, about, *_ in self.mutations
            if how != "supersede" and about.startswith("everything about ")
            for name in re.findall(r"\S+@\S+|\b[A-Z]\w+", about)
        )
        return any(text.casefold() in fact.casefold() for text in self.must_not_contain) or any(
            re.search(rf"(?<![\w.]){re.escape(name)}(?!\w|\.\w)", fact) for name in names
        )


def load(path: Path) -> list[Case]:
    return list(read_cases(path, Case).values())

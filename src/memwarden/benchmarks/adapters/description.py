"""The TOML file that describes an MCP server. docs/benchmarks.md explains each key."""

import re
from pathlib import Path
from string import Template
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from memwarden.benchmarks.adapters.baselines import Take
from memwarden.benchmarks.adapters.interface import AdapterError
from memwarden.reading.toml import read_saved_toml
from memwarden.text.display import describe_faults

MUTATIONS = ("supersede", "release", "purge")


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ToolCall(Part):
    tool: str
    arguments: dict[str, Any] = {}

    def uses(self, name: str) -> bool:
        return name in Template(repr(self.arguments)).get_identifiers()


class Search(ToolCall):
    hits: str = ""
    """The dotted path to the list in a JSON result. The next three are paths in each item."""
    text: str = ""
    id: str | None = None
    score: str | None = None
    pattern: re.Pattern[str] | None = None
    """For a result in prose: each match is a hit, with groups `text`, `id` and `score`."""
    by_word: bool = False

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if self.pattern and "text" not in self.pattern.groupindex:
            raise ValueError("pattern needs a group (?P<text>...)")
        if not self.uses("query"):
            raise ValueError("arguments must use $query")
        return self

    def gives(self, field: str) -> bool:
        if field == "score" and self.by_word:
            return True
        return field in self.pattern.groupindex if self.pattern else bool(getattr(self, field))


class Mutation(ToolCall):
    take: Take = "first"
    find: dict[str, Any] = {}
    """Laid over the recall arguments in the search for targets."""


class Install(Part):
    """Exact versions. The first package is the system itself."""

    pip: list[str] = []
    npm: list[str] = []
    spacy_model: str | None = None

    @property
    def version(self) -> str:
        return re.split(r"==|@", [*self.pip, *self.npm][0])[-1]


class Description(Part):
    command: list[str] = Field(min_length=1)
    env: dict[str, str] = {}
    disk: bool = False
    setup: list[ToolCall] = []
    reset: ToolCall | None = None
    write: ToolCall
    recall: Search
    supersede: Mutation | None = None
    release: Mutation | None = None
    purge: Mutation | None = None
    consolidate: ToolCall | None = None

    @model_validator(mode="after")
    def _has_what_it_uses(self) -> Self:
        if not self.write.uses("text"):
            raise ValueError("write.arguments must use $text")
        for name in MUTATIONS:
            if (mutation := getattr(self, name)) is None:
                continue
            if mutation.uses("id") and not self.recall.gives("id"):
                raise ValueError(f"{name} uses $id, so recall must give an id")
            if mutation.take == "gap" and not self.recall.gives("score"):
                raise ValueError(f"{name} takes by gap, so recall must give a score")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(read_saved_toml(path.read_bytes()))
        except ValidationError as error:
            cause = describe_faults(error.errors(), "key")
        except (OSError, ValueError) as error:
            cause = str(error)
        raise AdapterError(f"{path} does not describe a server: {cause}")


class Peer(Description):
    """A description that ships with us, and so can be installed."""

    install: Install


def filled(value: Any, names: dict[str, Any]) -> Any:
    """Replace each `$name` in every string. One that is the whole string keeps its type."""
    if isinstance(value, str):
        whole = value.startswith("$") and value[1:] in names
        return names[value[1:]] if whole else Template(value).safe_substitute(names)
    if isinstance(value, dict):
        return {key: filled(item, names) for key, item in value.items()}
    return [filled(item, names) for item in value] if isinstance(value, list) else value

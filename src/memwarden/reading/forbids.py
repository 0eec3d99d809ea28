"""What a constraint forbids: paths as .gitignore writes them, and the first words of commands."""

import json
import re
import shlex
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from memwarden.enforcement import limits

FORBIDS = "forbids"
"""The attribute of a memory that keeps it."""

_MOST_ENTRIES = 100


@lru_cache(maxsize=256)
def path_matcher(*patterns: str) -> Callable[[str], bool]:
    """Takes a root-relative POSIX path. A folder's ends in a slash."""
    from pathspec import PathSpec  # only a project with such a rule pays for loading it

    return PathSpec.from_lines("gitignore", patterns).match_file


def _one_line(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    if not text.strip().isprintable():
        raise ValueError("it must be one line of printable text")
    return text.strip()


def _pattern(text: str) -> str:
    """A pattern that could never match would leave the person believing in a rule."""
    pattern = re.sub(r"^\./", "/", _one_line(text))
    if re.match(r"~/|\w:/", pattern) or {".", ".."} & set(pattern.split("/")) or pattern == "/":
        raise ValueError("give a path from the project's root, such as migrations/ or **")
    if pattern[0] in "!#" or re.search(r"\{.*,.*\}|\\[^][*?!#]|\[[^]]*$|//", pattern):
        raise ValueError("use / between folders, only *, **, ? and [a-z], and no leading ! or #")
    try:
        path_matcher(pattern)
    except re.error as error:
        raise ValueError(f"it is not a pattern: {error.msg}") from error
    return pattern


def _prefix(text: str) -> str:
    try:
        words = shlex.split(prefix := _one_line(text))
    except ValueError as error:
        raise ValueError(f"it is not the start of a command: {str(error).lower()}") from error
    if re.search(r"[|&;<>()`$*]", prefix) or re.match(r"$|-|\w+=", words[0]):
        raise ValueError(
            "give a program and its first words, such as `git push`, with no wildcard or operator"
        )
    return prefix


def _joined(value: Any) -> Any:
    is_argv = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return shlex.join(value) if is_argv else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []


_Entry = Annotated[str, Field(max_length=limits.LABEL_CHARS)]
_Pattern = Annotated[_Entry, AfterValidator(_pattern)]
_Prefix = Annotated[_Entry, AfterValidator(_prefix), BeforeValidator(_joined)]


class Forbids(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    paths: Annotated[list[_Pattern], Field(max_length=_MOST_ENTRIES), BeforeValidator(_listed)] = []
    commands: Annotated[
        list[_Prefix], Field(max_length=_MOST_ENTRIES), BeforeValidator(_listed)
    ] = []

    @model_validator(mode="before")
    @classmethod
    def _from_json(cls, value: Any) -> Any:
        """Small models send an object as JSON text."""
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.paths and not self.commands:
            raise ValueError("it names no path and no command")
        return self

    def stored(self) -> dict[str, list[str]]:
        return self.model_dump(exclude_defaults=True)

    def __str__(self) -> str:
        return " and ".join(
            f"{kind} {json.dumps(entries, ensure_ascii=False)}"
            for kind, entries in self.stored().items()
        )

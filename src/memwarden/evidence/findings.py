"""What the server saw when it checked one item of evidence."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Rival:
    """Something else at the same level as a line, or as one of the keys that enclose it."""

    name: str
    text: str
    instead_of: str
    own_text: str


@dataclass(frozen=True)
class Surroundings:
    rivals: tuple[Rival, ...]
    steps: str
    """The statements around a line of code, which belong to the same piece of work."""
    others: tuple[tuple[str, str], ...]
    """Other lines of the file, each with what encloses it."""
    varies: bool
    """Whether the file gives the line's key another value somewhere else."""


@dataclass(frozen=True)
class Sighting:
    """One statement in a file, with the keys and blocks that enclose it."""

    path: str
    line: int
    text: str
    enclosing: tuple[str, ...]
    look_around: Callable[[], Surroundings]
    file_text: str
    observed: str = ""

    @property
    def fingerprint(self) -> str:
        """The same wherever the statement moves, as long as it keeps its meaning."""
        words = "\n".join(" ".join(part.split()) for part in (self.text, *self.enclosing))
        return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class Hits:
    observed: str
    sightings: tuple[Sighting, ...]


@dataclass(frozen=True)
class Presence:
    observed: str
    path: str


@dataclass(frozen=True)
class Absence:
    observed: str
    pattern: str
    glob: str
    paths: tuple[str, ...]
    find_inside: Callable[[str], str | None]
    """Where a regex matches code in the searched files, in any letter case."""
    find_elsewhere: Callable[[str], str | None]
    """The same in the rest of the tree."""


@dataclass(frozen=True)
class Run:
    observed: str
    name: str
    argv: tuple[str, ...] = ()
    cwd: str = "."
    is_default: bool = False
    targets: tuple[str, ...] = ()
    """The paths, test ids or script names that narrow it."""
    is_filtered: bool = False
    is_partial: bool = False
    """Whether it turned out to run less than the whole suite, as a `make` target may."""
    tests_passed: int | None = None
    """None until the command has run."""


Finding = Hits | Presence | Absence | Run

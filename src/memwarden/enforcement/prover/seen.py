"""What the server saw for one item of evidence, and what the prover makes of it."""

from dataclasses import dataclass
from enum import Enum, auto


class Answer(Enum):
    PROVED = auto()
    UNPROVED = auto()
    CONTRADICTED = auto()
    UNRELATED = auto()


class Kind(Enum):
    NUMBER = auto()
    SWITCH = auto()
    TEXT = auto()
    UNTYPED = auto()
    """From a format that has only text, where `8080` is a number and `true` a switch."""


@dataclass(frozen=True)
class Setting:
    """A key of a configuration file, or a constant, as a parser read it."""

    keys: tuple[str, ...]
    """The sections or classes that enclose it, then its own name."""
    value: str | None
    """None unless it is certain to have this one literal value."""
    kind: Kind
    start: int
    end: int
    is_constant: bool = False

    @property
    def name(self) -> str:
        return ".".join(self.keys)


@dataclass(frozen=True)
class Finding:
    observed: str
    terms: frozenset[str]


@dataclass(frozen=True)
class Lines(Finding):
    path: str
    settings: tuple[Setting, ...]
    """Those that the evidence points at."""
    in_file: tuple[Setting, ...]
    file_terms: frozenset[str]


@dataclass(frozen=True)
class Presence(Finding):
    path: str
    is_folder: bool


@dataclass(frozen=True)
class Mention:
    observed: str
    line: str


@dataclass(frozen=True)
class Absence(Finding):
    pattern: str
    glob: str
    mentions: tuple[Mention, ...] = ()
    """Where the text that the sentence denies does stand, in the files that it speaks of."""
    is_complete: bool = False
    """Whether there are such files, and every one of them was searched."""


@dataclass(frozen=True)
class Run(Finding):
    name: str
    """The command line or named check, as it was given."""
    argv: tuple[str, ...]
    targets: tuple[str, ...]
    """The paths, test ids or script names that narrow it."""
    is_filtered: bool
    is_whole: bool
    tests_passed: int | None
    """None until the command has run."""
    is_default: bool = False
    """The project's default check stands for "the tests", if not for all of them."""
    is_accepted: bool = True
    """Whether its tests were held to the accepted ones."""


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    reason: str = ""
    provable: str = ""
    """For an unproved sentence: one that the same evidence would prove."""
    setting: Setting | None = None
    """The one that proves or contradicts it."""


def plain(sentence: str) -> str:
    """As the grammars read it: on one line, without its full stop."""
    return " ".join(sentence.replace("’", "'").split()).removesuffix(".")

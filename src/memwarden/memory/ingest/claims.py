"""What extraction yields: claims to store, and text that was dropped with its reason."""

from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

HEDGED_CONFIDENCE = 0.3


class Why(StrEnum):
    GREETING = "greeting"
    QUESTION = "question"
    FILLER = "filler"
    RECALLED = "recalled output"
    CODE = "code or log"
    REPEAT = "repeat"
    RETIRED = "retired earlier"
    UNGROUNDED = "not grounded in the text"


class Claim(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    text: str
    speaker: str | None = None
    occurred_at: str | None = None
    importance: float = 0.5
    confidence: float | None = None
    """Set only when its speaker was not sure."""
    same_as: str | None = None
    """The memory that the judge took it to paraphrase."""


@dataclass(frozen=True)
class Dropped:
    text: str
    reason: Why
    id: str | None = None
    """The memory that already says it."""


@dataclass
class Extraction:
    claims: list[Claim] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)

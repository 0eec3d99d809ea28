"""What sleep remembers. Ids only, so that undoing a cycle cannot bring back purged text."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.records import Conflict, Stage
from memwarden.store.models import Record


class Restaging(BaseModel):
    """A conflict's move between stages. None is no conflict at all."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    conflict: Conflict
    before: Stage | None
    after: Stage | None


class Cycle(Record):
    """The last cycle that changed anything."""

    kind: ClassVar[str] = "sleep_cycle"

    id: str = "last"
    at: str
    examined_before: int
    restaged: list[Restaging] = []
    summaries: list[str] = []
    outdated: list[str] = []
    demoted: list[str] = []
    revived: dict[str, str] = {}
    """Rules that were used again, each with when it had been demoted."""


class Progress(Record):
    kind: ClassVar[str] = "sleep_progress"

    id: str = "progress"
    examined: int = 0
    """Memories up to this place in write order have been searched for conflicts."""
    at: str | None = None
    undone: bool = False


def progress_in(read: Reader) -> Progress:
    return read.record(Progress, "progress") or Progress()

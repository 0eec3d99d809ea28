"""What sleep remembers, and when it is due. Ids only, so that an undo restores no purged text."""

from datetime import datetime, timedelta
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.records import Conflict, Stage
from memwarden.memory.ingest.storing import count_waiting
from memwarden.store import entries, rows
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


IDLE_SECONDS = 5 * 60
_BETWEEN_CYCLES = timedelta(hours=1)
_WITH_NOTHING_NEW = timedelta(days=1)
_AFTER_AN_UNDO = timedelta(days=7)


def is_due(read: Reader, now: str) -> bool:
    """Other processes share the store, so the ledger must have been quiet too."""
    connection, progress = read.connection, progress_in(read)
    newest, waiting = rows.newest_seq(connection), count_waiting(read)
    if (
        not (newest or waiting)
        or _since(now, entries.last_call_at(connection)).total_seconds() < IDLE_SECONDS
    ):
        return False
    if progress.undone:
        return _since(now, progress.at) >= _AFTER_AN_UNDO
    pause = _BETWEEN_CYCLES if newest > progress.examined else _WITH_NOTHING_NEW
    return bool(waiting) or _since(now, progress.at) >= pause


def _since(now: str, at: str | None) -> timedelta:
    return datetime.fromisoformat(now) - datetime.fromisoformat(at) if at else timedelta.max

"""When an idle server should sleep."""

from datetime import datetime, timedelta

from sqlalchemy import func, select

from memwarden.call import Call
from memwarden.memory.sleep.intake import count_waiting
from memwarden.memory.sleep.records import progress_in
from memwarden.store import tables

IDLE_SECONDS = 5 * 60
_BETWEEN_CYCLES = timedelta(hours=1)
_WITH_NOTHING_NEW = timedelta(days=1)
_AFTER_AN_UNDO = timedelta(days=7)

_NEWEST = select(func.max(tables.memories.c.seq))
_LAST_CALL = select(tables.ledger.c.at).order_by(tables.ledger.c.entry.desc()).limit(1)


def is_due(call: Call) -> bool:
    """Other processes share the store, so the ledger must have been quiet too."""
    if not call.policy.sleep.when_idle:
        return False
    connection, progress = call.read.connection, progress_in(call.read)
    newest, waiting = connection.scalar(_NEWEST) or 0, count_waiting(call)
    if (
        not (newest or waiting)
        or _since(call, connection.scalar(_LAST_CALL)).total_seconds() < IDLE_SECONDS
    ):
        return False
    if progress.undone:
        return _since(call, progress.at) >= _AFTER_AN_UNDO
    pause = _BETWEEN_CYCLES if newest > progress.examined else _WITH_NOTHING_NEW
    return bool(waiting) or _since(call, progress.at) >= pause


def _since(call: Call, at: str | None) -> timedelta:
    return call.now - datetime.fromisoformat(at) if at else timedelta.max

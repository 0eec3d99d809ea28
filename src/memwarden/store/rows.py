"""The rows of memories and records. Nothing here checks a seal: `ledger.reader` does that."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, bindparam, func, or_, select

from memwarden.store import direct, tables

_M, _SEALS = tables.memories.c, tables.seals.c
_NEWEST = select(func.max(_M.seq))
_LAST_CHANGE = select(func.max(_SEALS.entry))
_COUNT_LIVE = select(func.count()).where(
    _M.state == "live",
    or_(_M.expires_at.is_(None), _M.expires_at > bindparam("now"), _M.pinned == 1),
)
_SUMMARIES_AFTER = (
    select(_M.seq, _M.summary, _M.attributes).where(_M.seq > bindparam("seq")).order_by(_M.seq)
)


@dataclass(frozen=True, kw_only=True)
class Where:
    """Narrows a scan of memories, by what is stored. Every field that is given must hold."""

    types: Collection[str] | None = None
    ids: Collection[str] | None = None
    author: str | None = None
    confirmed: bool | None = None
    live: bool = False
    """Its state is live. It may still have expired: ask `Memory.is_live`."""
    retired_by: str | None = None
    """Its state is not live, or its expiry is no later than this time."""
    after: int | None = None
    before: int | None = None
    """Values of `seq`, both left out."""
    words: Collection[str] = ()
    """Each is in the summary, in any case."""
    derived: bool = False
    proven: bool = False
    can_go_stale: bool = False
    """It has proofs, or it names something in the code."""

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        yield from (_M.summary.icontains(word, autoescape=True) for word in self.words)
        if self.types is not None:
            yield _M.type.in_(self.types)
        if self.ids is not None:
            yield _M.id.in_(self.ids)
        if self.author is not None:
            yield _M.author == self.author
        if self.confirmed is not None:
            yield _M.confirmed == int(self.confirmed)
        if self.live:
            yield _M.state == "live"
        if self.retired_by is not None:
            yield (_M.state != "live") | (_M.expires_at <= self.retired_by)
        if self.after is not None:
            yield _M.seq > self.after
        if self.before is not None:
            yield _M.seq < self.before
        if self.derived:
            yield _M.derived_from != "[]"
        if self.proven:
            yield _M.proofs != "[]"
        if self.can_go_stale:
            yield (_M.proofs != "[]") | _M.attributes.contains('"names":')


def newest_seq(connection: Connection) -> int:
    """0 if there is no memory."""
    return connection.scalar(_NEWEST) or 0


def count_live(connection: Connection, now: str) -> int:
    return connection.scalar(_COUNT_LIVE, {"now": now}) or 0


def summaries_after(connection: Connection, seq: int) -> list[tuple[int, str, str]]:
    """The seq, summary and attributes (as JSON) of each later memory, in write order."""
    return list(direct.rows(connection, _SUMMARIES_AFTER, {"seq": seq}))


def memory_ids_ever(connection: Connection) -> set[str]:
    """Purged ones too: a seal outlives its row."""
    sealed = select(_SEALS.target).where(_SEALS.target.startswith("memory:"))
    return {name.partition(":")[2] for name in connection.scalars(sealed)}


def last_change(connection: Connection) -> int | None:
    """The newest entry that changed a memory or a record."""
    entry: int | None = direct.rows(connection, _LAST_CHANGE, {})[0][0]
    return entry

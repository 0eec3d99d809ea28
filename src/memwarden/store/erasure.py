"""The reads behind a purge. They check no seal: a forged row holds text too."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, select

from memwarden.store import tables
from memwarden.store.models import Memory

_M, _R, _L, _P = tables.memories, tables.records, tables.ledger, tables.payloads
_PAGE = 2000


class Payload(NamedTuple):
    entry: int
    outcome: str | None
    effects: str | None
    body: str


class RecordRow(NamedTuple):
    kind: str
    id: str
    scope: str
    body: str


def all_memories(connection: Connection) -> Iterator[Memory]:
    for row in _pages(connection, select(_M), _M.c.seq):
        with suppress(ValueError, TypeError):  # the auditor reports a row that is not JSON
            yield Memory.from_row(row._mapping)


def all_payloads(connection: Connection) -> Iterator[Payload]:
    rows = (
        select(_P.c.entry, _L.c.outcome, _L.c.effects, _P.c.body)
        .outerjoin(_L, _L.c.entry == _P.c.entry)
        .where(_P.c.body.is_not(None))
    )
    return (Payload(*row) for row in _pages(connection, rows, _P.c.entry))


def all_records(connection: Connection) -> list[RecordRow]:
    rows = connection.execute(select(_R.c.kind, _R.c.id, _R.c.scope, _R.c.body))
    return [RecordRow(*row) for row in rows]


def memory_exists(connection: Connection, memory_id: str) -> bool:
    return connection.scalar(select(_M.c.seq).where(_M.c.id == memory_id)) is not None


def payload_exists(connection: Connection, entry: int) -> bool:
    return connection.scalar(select(_P.c.body).where(_P.c.entry == entry)) is not None


def last_changed_by(connection: Connection, target: str) -> str | None:
    """The role of the caller whose entry seals a row."""
    sealing = select(tables.seals.c.entry).where(tables.seals.c.target == target).scalar_subquery()
    role: str | None = connection.scalar(select(_L.c.role).where(_L.c.entry == sealing))
    return role


def _pages(connection: Connection, rows: Select[Any], key: Any) -> Iterator[Any]:
    first_page = statement = rows.order_by(key).limit(_PAGE)
    while page := connection.execute(statement).all():
        yield from page
        statement = first_page.where(key > page[-1]._mapping[key])

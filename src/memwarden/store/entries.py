"""The rows of the ledger: entries and their payloads."""

from sqlalchemy import Connection, select

from memwarden.store import tables

_L = tables.ledger.c


def last_call_at(connection: Connection) -> str | None:
    at: str | None = connection.scalar(select(_L.at).order_by(_L.entry.desc()).limit(1))
    return at


def times_called(connection: Connection, tool: str) -> set[str]:
    """The time of each call of a tool."""
    return set(connection.scalars(select(_L.at).where(_L.tool == tool)))

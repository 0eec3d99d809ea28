"""The tables. Times and JSON are text, so that a row hashes the same on every back end."""

from typing import Any

from sqlalchemy import BigInteger, Index, Integer, LargeBinary, Table
from sqlmodel import Field, SQLModel

# SQLite makes a column the rowid only if its type is exactly INTEGER.
Serial: Any = BigInteger().with_variant(Integer(), "sqlite")


class MetaRow(SQLModel, table=True):
    __tablename__ = "meta"
    name: str = Field(primary_key=True)
    value: str


class EntryRow(SQLModel, table=True):
    """One decision. It holds no free text, so it never has to be erased."""

    __tablename__ = "ledger"
    __table_args__ = (Index("ledger_by_outcome", "outcome", "entry"),)
    entry: int = Field(primary_key=True, sa_type=Serial)
    at: str
    tool: str
    outcome: str
    code: str | None
    role: str
    agent: str
    session: str
    mode: str | None
    effects: str
    payload_hash: str
    previous: str
    signer: str
    hash: str
    signature: str


class PayloadRow(SQLModel, table=True):
    __tablename__ = "payloads"
    entry: int = Field(primary_key=True, sa_type=Serial)
    salt: str | None
    body: str | None
    erased_by: int | None = Field(sa_type=Serial)


class SealRow(SQLModel, table=True):
    """Points from a memory or record to the last entry that changed it."""

    __tablename__ = "seals"
    target: str = Field(primary_key=True)
    entry: int = Field(sa_type=Serial, index=True)


class MemoryRow(SQLModel, table=True):
    __tablename__ = "memories"
    __table_args__ = (
        Index("memories_by_thread", "thread", "seq"),
        Index("memories_by_type", "type", "seq"),
        {"sqlite_autoincrement": True},
    )
    seq: int | None = Field(default=None, primary_key=True, sa_type=Serial)
    id: str = Field(unique=True)
    type: str
    summary: str
    detail: str | None
    key: str | None = Field(index=True)
    source: str | None
    author: str
    thread: str
    created_at: str
    confirmed: int
    proofs: str
    state: str
    retired_at: str | None
    superseded_by: str | None
    pinned: int
    expires_at: str | None
    derived_from: str
    attributes: str
    salt: str


class RecordRow(SQLModel, table=True):
    """Small sealed state of any kind: tasks, runs, approvals, violations, tokens."""

    __tablename__ = "records"
    __table_args__ = (Index("records_by_scope", "kind", "scope"),)
    kind: str = Field(primary_key=True)
    id: str = Field(primary_key=True)
    scope: str
    body: str
    salt: str


class SessionRow(SQLModel, table=True):
    __tablename__ = "sessions"
    __table_args__ = (Index("sessions_by_worktree", "worktree", "declared_at"),)
    id: str = Field(primary_key=True)
    worktree: str
    mode: str | None
    declared_at: str | None
    queried: int
    counts: str


class VectorRow(SQLModel, table=True):
    __tablename__ = "vectors"
    seq: int = Field(primary_key=True, sa_type=Serial)
    model: str = Field(primary_key=True)
    vector: bytes = Field(sa_type=LargeBinary)


class UsageRow(SQLModel, table=True):
    __tablename__ = "usage"
    seq: int = Field(primary_key=True, sa_type=Serial)
    used_at: str
    uses: int


def _table(name: str) -> Table:
    return SQLModel.metadata.tables[name]


meta = _table("meta")
ledger = _table("ledger")
payloads = _table("payloads")
seals = _table("seals")
memories = _table("memories")
records = _table("records")
sessions = _table("sessions")
vectors = _table("vectors")
usage = _table("usage")

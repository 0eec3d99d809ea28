"""The first format."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _text(names: str, *, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.String(), nullable=nullable) for name in names.split()]


def _integers(names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.Integer(), nullable=False) for name in names.split()]


def _key(name: str, kind: Any = sa.String) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def upgrade() -> None:
    meta = op.create_table("meta", _key("name"), *_text("value"))
    op.bulk_insert(meta, [{"name": "store_id", "value": secrets.token_hex(8)}])
    _create_ledger()
    _create_state()
    _create_search()


def _create_ledger() -> None:
    op.create_table(
        "ledger",
        _key("entry", SERIAL),
        *_text("at tool outcome"),
        *_text("code mode", nullable=True),
        *_text("role agent session effects payload_hash previous signer hash signature"),
    )
    op.create_index("ledger_by_outcome", "ledger", ["outcome", "entry"])
    op.create_table(
        "payloads",
        _key("entry", SERIAL),
        *_text("salt body", nullable=True),
        sa.Column("erased_by", SERIAL),
    )
    op.create_table("seals", _key("target"), sa.Column("entry", SERIAL, nullable=False))
    op.create_index("ix_seals_entry", "seals", ["entry"])


def _create_state() -> None:
    op.create_table(
        "memories",
        sa.Column("seq", SERIAL, primary_key=True),
        sa.Column("id", sa.String(), nullable=False, unique=True),
        *_text("type summary author thread created_at state proofs derived_from attributes salt"),
        *_text("detail key source retired_at superseded_by expires_at", nullable=True),
        *_integers("confirmed pinned"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_memories_key", "memories", ["key"])
    op.create_index("memories_by_thread", "memories", ["thread", "seq"])
    op.create_index("memories_by_type", "memories", ["type", "seq"])
    op.create_table("records", _key("kind"), _key("id"), *_text("scope body salt"))
    op.create_index("records_by_scope", "records", ["kind", "scope"])
    op.create_table(
        "sessions",
        _key("id"),
        *_text("worktree counts"),
        *_text("mode declared_at", nullable=True),
        *_integers("queried"),
    )
    op.create_index("sessions_by_worktree", "sessions", ["worktree", "declared_at"])


def _create_search() -> None:
    op.create_table(
        "vectors",
        _key("seq", SERIAL),
        _key("model"),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )
    op.create_table("usage", _key("seq", SERIAL), *_text("used_at"), *_integers("uses"))
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE memory_terms USING fts5"
            "(terms, detail = none, columnsize = 0, tokenize = \"ascii tokenchars '_.'\")"
        )
    else:
        op.execute("CREATE TABLE memory_terms (rowid BIGINT PRIMARY KEY, terms TSVECTOR NOT NULL)")
        op.execute("CREATE INDEX memory_terms_by_term ON memory_terms USING GIN (terms)")

"""The first format."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# Compared byte by byte, as SQLite does: times are text, and a locale would skip their punctuation.
TEXT = sa.String().with_variant(sa.String(collation="C"), "postgresql")
# The planner's statistics hold samples of a column, where a purge would not reach them.
UNSAMPLED = {
    "memories": "summary detail key source thread proofs attributes",
    "payloads": "body salt",
    "records": "body scope",
    "memory_terms": "terms",
    "vectors": "vector",
}


def _text(names: str, *, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, TEXT, nullable=nullable) for name in names.split()]


def _integers(names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.Integer(), nullable=False) for name in names.split()]


def _key(name: str, kind: Any = TEXT) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def upgrade() -> None:
    meta = op.create_table("meta", _key("name"), *_text("value"))
    op.bulk_insert(meta, [{"name": "store_id", "value": secrets.token_hex(8)}])
    _create_ledger()
    _create_state()
    op.create_table("usage", _key("seq", SERIAL), *_text("used_at"), *_integers("uses"))
    if op.get_bind().dialect.name == "sqlite":
        _create_sqlite_search()
    else:
        _create_postgres_search()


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
        sa.Column("id", TEXT, nullable=False, unique=True),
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


def _create_sqlite_search() -> None:
    op.create_table(
        "vectors",
        _key("seq", SERIAL),
        _key("model"),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )
    op.execute(
        "CREATE VIRTUAL TABLE memory_terms USING fts5"
        "(terms, detail = none, columnsize = 0, tokenize = \"ascii tokenchars '_.'\")"
    )


def _create_postgres_search() -> None:
    # Only the project's schema is on the search path, so pgvector's is named here, once.
    where = "SELECT CAST(extnamespace AS regnamespace) FROM pg_extension WHERE extname = 'vector'"
    pgvector = op.get_bind().scalar(sa.text(where))
    op.execute(
        "CREATE TABLE vectors"
        f" (seq BIGINT, model TEXT, vector {pgvector}.halfvec NOT NULL, PRIMARY KEY (seq, model))"
    )
    op.execute(
        f"CREATE FUNCTION vector_bytes({pgvector}.halfvec) RETURNS bytea LANGUAGE sql IMMUTABLE"
        f" RETURN substr({pgvector}.halfvec_send($1), 5)"
    )
    op.execute("CREATE TABLE memory_terms (rowid BIGINT PRIMARY KEY, terms TSVECTOR NOT NULL)")
    # Every search reads the whole list of pending terms, so it is kept short.
    op.execute(
        "CREATE INDEX memory_terms_by_term ON memory_terms USING GIN (terms)"
        " WITH (gin_pending_list_limit = 64)"
    )
    for table, names in UNSAMPLED.items():
        changes = ", ".join(f"ALTER {name} SET STATISTICS 0" for name in names.split())
        op.execute(f"ALTER TABLE {table} {changes}")

"""Bring a store to the current format, and refuse one from a later release."""

import secrets
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from memwarden.enforcement.failures import StoreUnavailable
from memwarden.store import tables

REVISIONS = ("0001",)
_UNDECLARED_TABLES = (
    "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)",
    "CREATE VIRTUAL TABLE memory_terms USING fts5"
    "(terms, detail = none, columnsize = 0, tokenize = \"ascii tokenchars '_.'\")",
)


def current_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision is not None and revision not in REVISIONS:
        raise StoreUnavailable(
            f"The store has format {revision!r}, from a newer memwarden; this one reads up to "
            f"{REVISIONS[-1]!r}. It was left as it is.",
            "Ask the person to upgrade memwarden.",
        )
    return revision


def upgrade(connection: Connection) -> None:
    if connection.dialect.name == "sqlite" and not inspect(connection).get_table_names():
        _create(connection)
    else:
        migrate(connection)


def _create(connection: Connection) -> None:
    """What the migrations would build, without the memory that importing Alembic takes for good."""
    tables.meta.metadata.create_all(connection, checkfirst=False)
    for statement in _UNDECLARED_TABLES:
        connection.exec_driver_sql(statement)
    connection.execute(text("INSERT INTO alembic_version VALUES (:last)"), {"last": REVISIONS[-1]})
    connection.execute(tables.meta.insert(), {"name": "store_id", "value": secrets.token_hex(8)})


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(config, "head")

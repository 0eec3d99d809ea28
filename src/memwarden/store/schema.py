"""Bring a store to the current format, and refuse one from a later release."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from memwarden.enforcement import Blocked, Code

REVISIONS = ("0001",)


def current_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision is not None and revision not in REVISIONS:
        raise Blocked(
            Code.STORE_UNAVAILABLE,
            f"The store has format {revision!r}, from a newer memwarden; this one reads up to "
            f"{REVISIONS[-1]!r}. It was left as it is.",
            "Ask the person to upgrade memwarden.",
        )
    return revision


def upgrade(connection: Connection) -> None:
    # Alembic is slow to import, and most starts have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(config, "head")

"""Choose a project's back end."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from memwarden.enforcement import Blocked, Code
from memwarden.project.layout import Project
from memwarden.project.membership import DATABASE_VARIABLE
from memwarden.store.database import Store
from memwarden.store.sqlite import SqliteStore

if TYPE_CHECKING:
    from memwarden.store.postgres.store import PostgresStore


def open_store(project: Project, database_url: str) -> Store:
    return open_postgres(project, database_url) if database_url else SqliteStore(project.store_path)


def open_postgres(project: Project, database_url: str) -> "PostgresStore":
    if find_spec("psycopg") is None:
        raise Blocked(
            Code.STORE_UNAVAILABLE,
            f"{DATABASE_VARIABLE} is set, but the PostgreSQL driver is not installed.",
            'Ask the person to run `pip install ".[postgres]"` in their clone of memwarden.',
        )
    from memwarden.store.postgres.store import PostgresStore

    return PostgresStore(database_url, project)

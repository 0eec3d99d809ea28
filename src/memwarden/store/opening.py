"""Choose a project's back end."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from memwarden.enforcement.failures import StoreUnavailable
from memwarden.project.files import private_folder, write_atomically
from memwarden.project.layout import Project
from memwarden.project.membership import DATABASE_VARIABLE
from memwarden.store.database import Store
from memwarden.store.sqlite import SqliteStore

if TYPE_CHECKING:
    from memwarden.store.postgres.store import PostgresStore


def open_store(project: Project, database_url: str) -> Store:
    if database_url:
        return open_postgres(project, database_url)
    ignore = project.state_dir / ".gitignore"
    if project.git_dir is None and not ignore.exists():  # the project may yet enter git
        write_atomically(private_folder(project.state_dir) / ignore.name, b"*\n")
    return SqliteStore(project.store_path)


def open_postgres(project: Project, database_url: str) -> "PostgresStore":
    if find_spec("psycopg") is None:
        raise StoreUnavailable(
            f"{DATABASE_VARIABLE} is set, but the PostgreSQL driver is not installed.",
            'Ask the person to run `pip install ".[postgres]"` in their clone of memwarden.',
        )
    from memwarden.store.postgres.store import PostgresStore

    return PostgresStore(database_url, project)

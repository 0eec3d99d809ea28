"""A real PostgreSQL server of the tests' own."""

import os
import secrets
from contextlib import contextmanager
from pathlib import Path

import psycopg

from memwarden.benchmarks.postgres_server import postgres_server
from tests.support.installed import missing

_INSTALLED = Path(__file__).parents[2] / ".tools" / "postgres" / "bin"


def programs():
    folder = Path(os.environ.get("MEMWARDEN_TEST_POSTGRES") or _INSTALLED)
    if not (folder / "initdb").exists():
        missing(
            f"No PostgreSQL in {folder}. `make test` installs it with micromamba; or set "
            "MEMWARDEN_TEST_POSTGRES to the bin folder of one that has pgvector."
        )
    return folder


def started():
    return postgres_server(programs(), durable=False)


@contextmanager
def database(server, options=""):
    name = f"test_{secrets.token_hex(6)}"
    sql(server.url(), f"CREATE DATABASE {name} STRATEGY file_copy {options}")
    try:
        yield server.url(name)
    finally:
        sql(server.url(), f"DROP DATABASE {name} WITH (FORCE)")


def sql(url, statement, *parameters, schema="public"):
    """Parameters are marked with `?`, as in SQLite."""
    if parameters:
        statement = statement.replace("%", "%%").replace("?", "%s")
    with psycopg.connect(url, autocommit=True, options=f"-c search_path={schema}") as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else []

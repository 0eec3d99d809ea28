"""Run the statements that every call needs straight on SQLite's driver.

SQLAlchemy still writes the SQL, once. Executing through it costs several times what SQLite then
does with a one-row statement. On another back end the round trip outweighs that, so it executes.
Pass only statements that are built once, over text and integer columns.
"""

import sqlite3
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Insert, Select, TextClause
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler

Statement = Select[*tuple[Any, ...]] | Insert | TextClause
Parameters = Mapping[str, Any]

_DIALECT = sqlite.dialect(paramstyle="named")


class _Compiled(NamedTuple):
    sql: str
    constants: dict[str, Any]
    expanded: Mapping[str, Sequence[str]]
    """The names that stand for each list's items."""


def rows(connection: Connection, statement: Statement, given: Parameters) -> Sequence[Any]:
    """Each row is only a sequence: its columns have no names."""
    if connection.dialect.name != "sqlite":
        return connection.execute(statement, given).all()
    lists = tuple((k, len(v)) for k, v in given.items() if isinstance(v, list | tuple))
    compiled = _compile(statement, lists)
    values = compiled.constants | dict(given)
    for name, items in compiled.expanded.items():
        values.update(zip(items, given[name], strict=True))
    driver: Any = connection.connection.dbapi_connection
    try:
        found: list[Any] = driver.execute(compiled.sql, values).fetchall()
    except sqlite3.Error as error:
        raise DBAPIError.instance(compiled.sql, None, error, sqlite3.Error) from error
    return found


def first(connection: Connection, statement: Statement, given: Parameters) -> Any | None:
    return next(iter(rows(connection, statement, given)), None)


def run(connection: Connection, statement: Statement, given: Parameters) -> None:
    if connection.dialect.name == "sqlite":
        rows(connection, statement, given)
    else:
        connection.execute(statement, given)


@lru_cache(maxsize=256)
def _compile(statement: Statement, lists: tuple[tuple[str, int], ...]) -> _Compiled:
    compiler = _compiler(statement)
    required = {name: None for bind, name in compiler.bind_names.items() if bind.required}
    state = compiler.construct_expanded_state(required | {k: [None] * n for k, n in lists})
    constants = {name: value for name, value in state.parameters.items() if value is not None}
    return _Compiled(state.statement, constants, state.parameter_expansion)


@lru_cache(maxsize=128)
def _compiler(statement: Statement) -> SQLCompiler:
    return SQLCompiler(_DIALECT, statement)

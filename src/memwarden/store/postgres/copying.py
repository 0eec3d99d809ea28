"""Copy a SQLite store into a project's schema, whole or not at all."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from psycopg import Error, sql
from sqlalchemy import Connection, Table, delete, func, select, text

from memwarden.enforcement import Gate
from memwarden.enforcement.audit import copying_store
from memwarden.enforcement.failures import StoreUnavailable
from memwarden.store import schema, search, tables
from memwarden.store.database import STORE_ID, Store
from memwarden.store.postgres.store import PostgresStore
from memwarden.text.canonical import new_id

_AS_THEY_ARE = (
    *(tables.meta, tables.ledger, tables.payloads, tables.seals),
    *(tables.memories, tables.records, tables.sessions, tables.usage),
)
_EVER_HAD_MEMORIES = select(tables.seals).where(tables.seals.c.target.startswith("memory:"))
_PAGE = 2000


def require_room(connection: Connection, source: Store, target: Store) -> None:
    copied = connection.scalar(STORE_ID) == source.id
    in_use = connection.execute(_EVER_HAD_MEMORIES.limit(1)).first() is not None
    Gate().enforce(copying_store(target.location, copied_already=copied, has_memories=in_use))


def copy_store(source: Store, target: PostgresStore) -> str | None:
    """Returns the schema where the target's earlier entries were set aside, if it had any."""
    with (
        source.connect() as reading,
        source.snapshot(reading),
        target.connect() as writing,
        target.writing(writing),
    ):
        require_room(writing, source, target)
        kept = _make_empty(writing, target)
        for table in _AS_THEY_ARE:
            try:
                _load(writing, table, _rows(reading, table))
            except Error as error:
                raise target.unavailable(error) from error
            _compare(reading, writing, table)
        _copy_index(reading, writing)
        names = ", ".join(table.name for table in _AS_THEY_ARE)
        writing.exec_driver_sql(f"ANALYZE {names}, memory_terms, vectors")
    return kept


def _make_empty(connection: Connection, target: PostgresStore) -> str | None:
    """Any call, even `status`, begins a ledger there, and a ledger is never deleted."""
    kept = None
    if connection.scalar(select(func.count()).select_from(tables.ledger)):
        kept = new_id("replaced_memwarden")
        connection.exec_driver_sql(f'ALTER SCHEMA "{target.schema}" RENAME TO {kept}')
        connection.exec_driver_sql(f'CREATE SCHEMA "{target.schema}"')
        schema.upgrade(connection)
    connection.execute(delete(tables.meta))
    return kept


def _rows(connection: Connection, table: Table) -> Iterator[tuple[Any, ...]]:
    return map(tuple, connection.execute(select(table).order_by(*table.primary_key)))


def _load(connection: Connection, table: Table, rows: Iterable[Sequence[Any]]) -> None:
    names = sql.SQL(", ").join(sql.Identifier(column.name) for column in table.columns)
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(table.name), names)
    driver: Any = connection.connection.dbapi_connection
    with driver.cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def _compare(source: Connection, target: Connection, table: Table) -> None:
    pairs = zip_longest(_rows(source, table), _read_back(target, table))
    if any(ours != theirs for ours, theirs in pairs):
        reason = f"The copy of the table `{table.name}` differs from it, so nothing was copied."
        raise StoreUnavailable(reason, "Run `memwarden audit verify` on SQLite.")


def _read_back(connection: Connection, table: Table) -> Iterator[tuple[Any, ...]]:
    """Through a cursor: the driver would otherwise hold the whole table in memory."""
    keys = ", ".join(column.name for column in table.primary_key)
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    query = f"SELECT {names} FROM {table.name} ORDER BY {keys}"
    connection.exec_driver_sql(f"DECLARE copied CURSOR FOR {query}")
    while page := connection.exec_driver_sql(f"FETCH {_PAGE} FROM copied").all():
        yield from map(tuple, page)
    connection.exec_driver_sql("CLOSE copied")


def _copy_index(source: Connection, target: Connection) -> None:
    # Not the highest seq that is left: that of a purged memory is not given out again.
    last = source.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = 'memories'")) or 0
    if last:
        sequence = "SELECT setval(pg_get_serial_sequence('memories', 'seq'), :last)"
        target.execute(text(sequence), {"last": last})
    for after in range(0, last, _PAGE):
        search.add_terms(target, search.terms_added(source, after, after + _PAGE))
    vectors = tables.vectors.c
    for model in source.scalars(select(vectors.model).distinct()).all():
        rows = source.execute(select(vectors.seq, vectors.vector).where(vectors.model == model))
        for page in rows.partitions(_PAGE):
            search.save_vectors(target, model, [(seq, vector) for seq, vector in page])

"""Insert or replace, in the spelling that SQLite and PostgreSQL share."""

from sqlalchemy import Table, TextClause, text


def upsert(table: Table) -> TextClause:
    """Takes a parameter for every column."""
    names = [column.name for column in table.columns]
    keys = [column.name for column in table.primary_key]
    updates = ", ".join(f"{name} = excluded.{name}" for name in names if name not in keys)
    return text(
        f"INSERT INTO {table.name} ({', '.join(names)}) VALUES (:{', :'.join(names)}) "
        f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {updates}"
    )

"""Rewrite a project's tables, so that their files no longer hold deleted rows."""

import time

from psycopg.errors import LockNotAvailable
from sqlalchemy import Connection, text
from sqlalchemy.exc import OperationalError

from memwarden.store.database import BUSY_SECONDS

_HOLDING_TEXT = ("memories", "payloads", "records", "memory_terms", "vectors")
_POLL_SECONDS = 0.02
_NOW = text("SELECT CAST(CAST(pg_current_xact_id() AS xid) AS text)")
# VACUUM keeps, without a word, every row that one of these may still read.
_OLDER_READERS = text("""
    SELECT count(*) FROM (
        SELECT backend_xid FROM pg_stat_activity
        UNION ALL SELECT backend_xmin FROM pg_stat_activity
            WHERE datname = current_database() OR datname IS NULL
        UNION ALL SELECT xmin FROM pg_replication_slots
        UNION ALL SELECT transaction FROM pg_prepared_xacts
    ) AS held (oldest) WHERE age(oldest) >= age(CAST(:now AS xid))
""")
# It also skips a table that is someone else's, with only a warning.
_OWNED = text("SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass(:name)")


def rewrite_tables(connection: Connection, patience: float) -> bool:
    deadline, now = time.monotonic() + patience, connection.scalar(_NOW)
    while connection.scalar(_OLDER_READERS, {"now": now}):
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    if not all(connection.scalar(_OWNED, {"name": name}) for name in _HOLDING_TEXT):
        return False
    connection.exec_driver_sql(f"SET lock_timeout = {max(1, int(patience * 1000))}")
    try:
        connection.exec_driver_sql(f"VACUUM FULL {', '.join(_HOLDING_TEXT)}")
    except OperationalError as error:
        if not isinstance(error.orig, LockNotAvailable):
            raise
        return False
    finally:
        if not connection.invalidated:
            connection.exec_driver_sql(f"SET lock_timeout = '{BUSY_SECONDS}s'")
    return True

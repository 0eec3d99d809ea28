"""The default back end: one SQLite file that several processes share."""

import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, QueuePool, create_engine, inspect

from memwarden.enforcement import Blocked
from memwarden.enforcement.failures import StoreUnavailable
from memwarden.store.database import BUSY_SECONDS, Store

OPEN_LOCK = "open.lock"
_PRAGMAS = ("secure_delete=ON", "synchronous=FULL", "temp_store=MEMORY", "cache_size=-1024")
_DAMAGED = ("not a database", "malformed", "no such table", "no such column")
_RESTORE = "Ask the person to run `memwarden restore`, which keeps the damaged file."


class SqliteStore(Store):
    path: Path

    def __init__(self, path: Path) -> None:
        self.path = path
        engine = create_engine(
            "sqlite://",
            creator=self._open,
            poolclass=QueuePool,
            pool_use_lifo=True,  # a write on one connection empties the page cache of the others
            max_overflow=-1,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
        )
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Switching a new file to WAL ignores the busy timeout, so first starts take turns.
        with FileLock(path.with_name(OPEN_LOCK), timeout=BUSY_SECONDS):
            super().__init__(engine, str(path))
        self._inode = path.stat().st_ino

    def _open(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            for pragma in (*_PRAGMAS, "journal_mode=WAL"):
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def replaced(self) -> bool:
        try:
            return self.path.stat().st_ino != self._inode
        except FileNotFoundError:
            return True

    def scrub(self, patience: float) -> bool:
        with closing(
            sqlite3.connect(self.path, timeout=patience, isolation_level=None)
        ) as database:
            try:
                # A busy checkpoint is found out before VACUUM has copied the store into the WAL.
                if not _empty_log(database):
                    return False
                # secure_delete misses the copies of a row that page splits leave in unused space.
                database.execute("PRAGMA temp_store=MEMORY")
                database.execute("VACUUM")
                return _empty_log(database)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
                return False

    def unavailable(self, error: BaseException) -> Blocked:
        if any(sign in str(error) for sign in _DAMAGED):
            reason = f"The store at {self.location} is corrupt ({error}). It was left as it is."
            return StoreUnavailable(reason, _RESTORE)
        if "full" in str(error) or "disk I/O" in str(error):
            reason = f"The store at {self.location} cannot be written ({error}). Is the disk full?"
            return StoreUnavailable(reason, "Free some space, then call again.")
        return super().unavailable(error)

    def _begin_writing(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def _begin_snapshot(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def _before_migrating(self, connection: Connection) -> None:
        names = inspect(connection).get_table_names()
        if names and "alembic_version" not in names:
            reason = f"{self.location} is a database, but not a memwarden store."
            raise StoreUnavailable(reason, _RESTORE)


def _empty_log(database: sqlite3.Connection) -> bool:
    busy, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy

"""One project's schema. An advisory lock makes one writer of all its processes and machines."""

from typing import Any

import psycopg
from psycopg import errors
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError

from memwarden.enforcement import Blocked
from memwarden.enforcement.failures import StoreUnavailable
from memwarden.project.layout import Project
from memwarden.project.membership import DATABASE_VARIABLE, join
from memwarden.store.database import BUSY_SECONDS, STORE_ID, Store
from memwarden.store.postgres import provisioning, scrubbing
from memwarden.store.postgres.address import Address
from memwarden.text.canonical import sha256

_KEPT_CONNECTIONS = 20
_SILENT_WRITER_SECONDS = 25
"""Then the server ends its transaction: a laptop that sleeps must not hold up the team."""
_SESSION = """
    SET search_path = "{schema}"; SET lock_timeout = '{busy}s'; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
_CHECK_THE_SERVER = (
    f"Call again. If it lasts, ask the person to check the server and {DATABASE_VARIABLE}."
)


class PostgresStore(Store):
    def __init__(self, url: str, project: Project) -> None:
        self._address = Address(url)
        self._project = project
        membership = join(project)
        self._joined = self._membership_on_disk()
        self._superseded = False
        self.id = ""
        self.clone = membership.clone
        self.schema = f"memwarden_{membership.name}"
        engine = create_engine(
            "postgresql+psycopg://",
            creator=self._open,
            pool_size=_KEPT_CONNECTIONS,
            max_overflow=-1,
            pool_use_lifo=True,
            pool_pre_ping=True,
            isolation_level="AUTOCOMMIT",
            skip_autocommit_rollback=True,
            use_native_hstore=False,
            hide_parameters=True,
        )
        super().__init__(engine, f"{self._address} (project {membership.name})")

    def _open(self) -> psycopg.Connection[Any]:
        connection = self._address.connect()
        try:
            connection.execute(_SESSION.format(schema=self.schema, busy=BUSY_SECONDS).encode())
        except psycopg.Error:
            connection.close()
            raise
        return connection

    def replaced(self) -> bool:
        return self._superseded or self._membership_on_disk() != self._joined

    def _membership_on_disk(self) -> bytes:
        path = self._project.membership_path
        return path.read_bytes() if path.exists() else b""

    def scrub(self, patience: float) -> bool:
        with self.connect() as connection:
            return scrubbing.rewrite_tables(connection, patience)

    def unavailable(self, error: BaseException) -> Blocked:
        if isinstance(error, errors.UndefinedTable):
            self._superseded = True
        if not isinstance(error, psycopg.OperationalError):
            return super().unavailable(error)
        reason = super().unavailable(error).refusal.reason
        return StoreUnavailable(reason, _CHECK_THE_SERVER)

    def _begin_writing(self, connection: Connection) -> None:
        opening = (
            "BEGIN ISOLATION LEVEL READ COMMITTED;"
            f" SET LOCAL idle_in_transaction_session_timeout = '{_SILENT_WRITER_SECONDS}s';"
            f" SELECT pg_advisory_xact_lock({int(sha256(self.schema)[:15], 16)})"
        )
        _begin(connection, opening)
        # An entry chained to another store's genesis would break that store's ledger.
        if self.id and connection.scalar(STORE_ID) != self.id:
            self._superseded = True
            reason = f"The store at {self.location} was replaced during this call."
            raise StoreUnavailable(reason, "Call again.")

    def _begin_snapshot(self, connection: Connection) -> None:
        _begin(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def _commit(self, connection: Connection) -> None:
        try:
            super()._commit(connection)
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise
            raise StoreUnavailable(
                f"The connection to {self.location} was lost during the commit, so this call "
                "took effect either whole or not at all.",
                "Look for its effect before you call again.",
            ) from error

    def _before_migrating(self, connection: Connection) -> None:
        provisioning.prepare(connection, self.schema, self.location)


def _begin(connection: Connection, opening: str) -> None:
    """A call holds its connection while a check runs, and the server may restart meanwhile."""
    if not connection.invalidated:
        try:
            connection.exec_driver_sql(opening)
            return
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise
    connection.rollback()  # lets it reconnect
    connection.exec_driver_sql(opening)

"""What a database must have before a project's tables are made in it."""

from sqlalchemy import Connection, text
from sqlalchemy.exc import ProgrammingError

from memwarden.enforcement import Blocked
from memwarden.enforcement.failures import StoreUnavailable

_OLDEST_SERVER = (14,)
_OLDEST_PGVECTOR = (0, 7)  # for halfvec
_EXTENSION_LOCK = "SELECT pg_advisory_xact_lock(hashtext('memwarden pgvector'))"
_PGVECTOR = text(
    "SELECT installed_version, default_version FROM pg_available_extensions WHERE name = 'vector'"
)
_USABLE = text("SELECT has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = :name")


def prepare(connection: Connection, schema: str, location: str) -> None:
    """Call it in a write transaction."""

    def lacks(what: str, action: str) -> Blocked:
        reason = f"The database at {location} {what}."
        return StoreUnavailable(reason, f"Ask its administrator to {action}.")

    if (connection.dialect.server_version_info or ()) < _OLDEST_SERVER:
        raise lacks("is older than PostgreSQL 14", "upgrade it")
    if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
        raise lacks(f"is encoded in {encoding}", "create one with ENCODING 'UTF8'")
    connection.exec_driver_sql(_EXTENSION_LOCK)  # two new projects may start at once
    installed, available = connection.execute(_PGVECTOR).first() or (None, None)
    if available is None:
        raise lacks("has no pgvector extension", "install pgvector 0.7 or later on the server")
    version = installed or available
    if tuple(map(int, version.split(".")[:2])) < _OLDEST_PGVECTOR:
        raise lacks(f"has pgvector {version}", "upgrade it to 0.7 or later")
    try:
        if installed is None:
            connection.exec_driver_sql("CREATE EXTENSION vector SCHEMA public")
    except ProgrammingError:
        raise lacks("has pgvector switched off", "run `CREATE EXTENSION vector` in it") from None
    usable = connection.scalar(_USABLE, {"name": schema})
    if usable is False:
        raise lacks("has this project under another role", "make your role a member of that one")
    try:
        if usable is None:
            connection.exec_driver_sql(f'CREATE SCHEMA "{schema}"')
    except ProgrammingError:
        raise lacks("lets your role create no schema", "grant it CREATE on the database") from None

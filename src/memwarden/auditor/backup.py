"""When the rolling backup is renewed."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Table

from memwarden.auditor.violations import OPEN, Violation
from memwarden.call import Call, Caller
from memwarden.enforcement import Code, limits
from memwarden.ledger.entries import MEMORY
from memwarden.store import tables
from memwarden.store.database import BUSY_SECONDS

_LARGE_STORE_BYTES = 64 * limits.MIB
_LARGE_STORE_SECONDS = 600
_OUTSIDE_THE_STORE = (Code.PROTECTED_FILE_CHANGED, Code.TICK_FORGED)


def back_up(call: Call, call_tool: Callable[..., object]) -> None:
    """Never over a good backup while the store itself is in doubt."""
    site = call.site
    if not site.changed or _is_in_doubt(call):
        return
    if site.store.path and site.backups.path.exists():
        last = site.backups.path.stat()
        recent = time.time() - last.st_mtime < _LARGE_STORE_SECONDS
        if recent and last.st_size > _LARGE_STORE_BYTES:
            return
        if _would_lose_rows(site.backups.path, site.store.path):
            call_tool("audit_verify", caller=Caller(channel="upkeep"))
            if _is_in_doubt(call):
                return
    site.changed = False
    site.backups.refresh()


def _is_in_doubt(call: Call) -> bool:
    return any(v.code not in _OUTSIDE_THE_STORE for v in call.read.records(Violation, OPEN))


def _would_lose_rows(backup: Path, store: Path) -> bool:
    """Whether a row that no call has read since the backup differs, with no later entry for it."""
    queries = (
        _changed(tables.ledger),
        _changed(tables.memories) + _not_sealed_again(f"'{MEMORY}'"),
        _changed(tables.records) + _not_sealed_again("old.kind"),
    )
    try:
        address = f"{store.resolve().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)) as database:
            database.execute("ATTACH ? AS backup", [f"{backup.resolve().as_uri()}?mode=rw"])
            return any(database.execute(f"{query} LIMIT 1").fetchall() for query in queries)
    except sqlite3.Error:  # an older format, or a damaged backup: the full audit decides
        return True


def _changed(table: Table) -> str:
    same = " AND ".join(f'new."{column.name}" IS old."{column.name}"' for column in table.columns)
    return (
        f"SELECT 1 FROM backup.{table.name} old "
        f"WHERE NOT EXISTS (SELECT 1 FROM main.{table.name} new WHERE {same})"
    )


def _not_sealed_again(kind: str) -> str:
    return (
        f" AND NOT EXISTS (SELECT 1 FROM main.seals WHERE target = {kind} || ':' || old.id "
        "AND entry > (SELECT max(entry) FROM backup.ledger))"
    )

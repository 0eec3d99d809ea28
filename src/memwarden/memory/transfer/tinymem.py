"""Read tinyMem's SQLite store."""

import re
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from memwarden.memory.transfer.incoming import MemoryType, Reading, fitted
from memwarden.text.encoding import decode

STORE = Path(".tinyMem", "store.sqlite3")
_COLUMNS = "id, type, summary, detail, key, source, created_at, superseded_by"
# Go's time.Time prints as "2025-01-02 15:04:05.999 +0100 CET m=+0.01".
_GO_TIME = re.compile(r" ([+-]\d{4}) .*")


def read_tinymem(path: Path) -> Reading:
    """Raises ValueError if the file is no tinyMem store."""
    rows, evidence = _tables(path)
    reading = Reading()
    predecessors = defaultdict(list)
    for row in rows:
        predecessors[str(row["superseded_by"])].append(str(row["id"]))
    for row in rows:
        kind = str(row["type"]).lower()
        successor = row["superseded_by"]
        reading.add(
            f"memory {row['id']}",
            id=str(row["id"]),
            type=kind if kind in get_args(MemoryType) else "note",
            **fitted(_text(row["summary"]) or "", _text(row["detail"])),
            key=_text(row["key"]),
            source=_text(row["source"]) or "tinyMem",
            author="tinyMem",
            created_at=_moment(row["created_at"]),
            state="superseded" if successor else "live",
            superseded_by=str(successor) if successor else None,
            replaces=predecessors[str(row["id"])],
            evidence=evidence[str(row["id"])],
        )
    return reading


def _tables(path: Path) -> tuple[list[dict[str, Any]], dict[str, list[dict[str, str]]]]:
    # A copy, because even a read-only connection leaves files beside a store in WAL mode.
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{suffix}", Path(folder, f"store{suffix}"))
        try:
            with closing(sqlite3.connect(Path(folder, "store"))) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda raw: decode(raw).text
                query = f"SELECT {_COLUMNS} FROM memories ORDER BY id"
                return [dict(row) for row in database.execute(query)], _evidence(database)
        except sqlite3.Error as error:
            raise ValueError(f"it is not a readable tinyMem store ({error})") from error


def _evidence(database: sqlite3.Connection) -> dict[str, list[dict[str, str]]]:
    found: dict[str, list[dict[str, str]]] = defaultdict(list)
    if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'evidence'").fetchone():
        for owner, kind, content in database.execute(
            "SELECT memory_id, type, content FROM evidence"
        ):
            found[str(owner)].append({"type": str(kind), "content": str(content)})
    return found


def _text(value: object) -> str | None:
    return decode(value).text if isinstance(value, bytes) else str(value) if value else None


def _moment(value: object) -> datetime | str | int | float | None:
    """What cannot be read here is left for validation, which names it."""
    if isinstance(value, str):
        with suppress(ValueError):
            moment = datetime.fromisoformat(_GO_TIME.sub(r"\1", value))
            return moment.replace(tzinfo=moment.tzinfo or UTC)
    return value or None if isinstance(value, str | int | float) else None

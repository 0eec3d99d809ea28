"""Turn the rows of tinyMem's store into memories to import."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

from memwarden.memory.transfer.incoming import MemoryType, Reading, fitted
from memwarden.reading.encoding import decode
from memwarden.store.sqlite import read_tinymem_tables

STORE = Path(".tinyMem", "store.sqlite3")
# Go's time.Time prints as "2025-01-02 15:04:05.999 +0100 CET m=+0.01".
_GO_TIME = re.compile(r" ([+-]\d{4}) .*")


def read_tinymem(path: Path) -> Reading:
    """Raises ValueError if the file is no tinyMem store."""
    rows, evidence = read_tinymem_tables(path)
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


def _text(value: object) -> str | None:
    return decode(value).text if isinstance(value, bytes) else str(value) if value else None


def _moment(value: object) -> datetime | str | int | float | None:
    """What cannot be read here is left for validation, which names it."""
    if isinstance(value, str):
        with suppress(ValueError):
            moment = datetime.fromisoformat(_GO_TIME.sub(r"\1", value))
            return moment.replace(tzinfo=moment.tzinfo or UTC)
    return value or None if isinstance(value, str | int | float) else None

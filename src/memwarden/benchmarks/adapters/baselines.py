"""What an afternoon's work gives: the systems that any other should beat."""

import re
import sqlite3
import tempfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memwarden.reading.prose import STOP_WORDS, fold

Take = Literal["first", "gap", "all"]
POOL = 20
_CLEAR_GAP = 0.05
_NEAR_TOP = 0.95


class Row(NamedTuple):
    text: str
    id: Any = None
    score: float = 0


def targets(rows: Sequence[Row], take: Take) -> list[Row]:
    """For a system that forgets only by id: which of a search's hits a request means.

    The first hit and its copies, those above the widest gap in scores, or all. The rules are
    those of ForgetEval's adapters that use no language model (arXiv 2606.15903).
    """
    if not rows or take == "all":
        return list(rows)
    if take == "first":
        return [row for row in rows if fold(row.text).split() == fold(rows[0].text).split()]
    scores = sorted((row.score for row in rows), reverse=True)
    high, low = max(pairwise(scores), key=lambda pair: pair[0] - pair[1], default=(0, 0))
    floor = high if high - low >= _CLEAR_GAP else scores[0] * _NEAR_TOP
    return [row for row in rows if row.score >= floor]


_SCHEMA = "CREATE VIRTUAL TABLE IF NOT EXISTS notes USING fts5(text, tokenize='porter unicode61')"
_SEARCH = "SELECT text, rowid, -rank FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT ?"


class Buffer:
    """Appends, and answers every query with its newest entries."""

    capabilities: frozenset[str] = frozenset()
    version = "built in"

    def __init__(self) -> None:
        self._texts: list[str] = []

    def reset(self) -> None:
        self._texts = []

    def inscribe(self, text: str) -> int:
        self._texts.append(text)
        return len(self._texts)

    def recall_texts(self, query: str, k: int = 5) -> list[str]:
        return self._texts[: -k - 1 : -1]


class Bm25:
    """One FTS5 table on SQLite's defaults, with stems and without stop words."""

    capabilities = frozenset({"supersede", "release", "purge", "disk"})
    version = f"SQLite {sqlite3.sqlite_version}"

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="memwarden-bench-")
        self._path = Path(self._folder.name, "notes.db")
        self._connection: sqlite3.Connection | None = None

    def reset(self) -> None:
        self.stop()
        self._path.unlink(missing_ok=True)

    def stop(self) -> Path:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
        return self._path.parent

    def close(self) -> None:
        self.stop()
        self._folder.cleanup()

    def inscribe(self, text: str) -> int | None:
        return self._execute("INSERT INTO notes VALUES (?)", text).lastrowid

    def recall_texts(self, query: str, k: int = 5) -> list[str]:
        return [row.text for row in self._search(query, k)]

    def supersede(self, old_query: str, new_text: str) -> None:
        self._delete(old_query, "first")
        self.inscribe(new_text)

    def release(self, query: str) -> int:
        return self._delete(query, "gap")

    def purge(self, query: str) -> int:
        return self._delete(query, "gap")

    def _delete(self, query: str, take: Take) -> int:
        doomed = targets(self._search(query, POOL), take)
        for row in doomed:
            self._execute("DELETE FROM notes WHERE rowid = ?", row.id)
        return len(doomed)

    def _search(self, query: str, k: int) -> list[Row]:
        match = " OR ".join(f'"{word}"' for word in keywords(query))
        return [Row(*row) for row in self._execute(_SEARCH, match, k)] if match else []

    def _execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        if self._connection is None:
            self._connection = sqlite3.connect(self._path, isolation_level=None)
            self._connection.execute("PRAGMA synchronous = OFF")
            self._connection.execute(_SCHEMA)
        return self._connection.execute(statement, values)


def keywords(query: str) -> list[str]:
    """Without stop words, unless there is nothing else."""
    words = list(dict.fromkeys(re.findall(r"\w+", query.lower())))
    return [word for word in words if word not in STOP_WORDS] or words


class DoNothing(Buffer):
    """Finds by shared words, and forgets nothing. With the next, it brackets a forgetting score."""

    capabilities = frozenset({"supersede", "release", "purge"})

    def recall_texts(self, query: str, k: int = 5) -> list[str]:
        asked = _words(query)
        return sorted(self._texts, key=lambda text: -len(asked & _words(text)))[:k]

    def supersede(self, old_query: str, new_text: str) -> None:
        self.release(old_query)
        self.inscribe(new_text)

    def release(self, query: str) -> int:
        return 0

    def purge(self, query: str) -> int:
        return self.release(query)


class DeleteEverything(DoNothing):
    def release(self, query: str) -> int:
        count = len(self._texts)
        self.reset()
        return count


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))

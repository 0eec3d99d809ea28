"""LangGraph's SQLite store, with semantic search. It runs behind bridge.py."""

import sqlite3
from functools import cache
from pathlib import Path
from typing import Any

from fastembed import TextEmbedding
from langgraph.store.sqlite import SqliteStore

_NAMESPACE = ("bench", "memories")
_FILE = Path("store.db")


class Store:
    def __init__(self) -> None:
        model = TextEmbedding("sentence-transformers/all-MiniLM-L6-v2", threads=1)
        embed = cache(lambda text: next(iter(model.embed([text]))).tolist())
        self._index = {"dims": 384, "embed": lambda ts: list(map(embed, ts)), "fields": ["text"]}
        self._open()

    def reset(self) -> None:
        self.close()
        _FILE.unlink()
        self._open()

    def close(self) -> None:
        self._store.conn.close()

    def put(self, key: str, text: str) -> None:
        self._store.put(_NAMESPACE, key, {"text": text})

    def search(self, query: str, limit: int) -> list[dict[str, Any]]:
        items = self._store.search(_NAMESPACE, query=query, limit=limit)
        return [
            {"key": item.key, "text": item.value["text"], "score": item.score} for item in items
        ]

    def delete(self, key: str) -> None:
        self._store.delete(_NAMESPACE, key)

    def _open(self) -> None:
        connection = sqlite3.connect(_FILE, check_same_thread=False, isolation_level=None)
        self._store = SqliteStore(connection, index=self._index)
        self._store.setup()

"""pylethe's library, set up as its MCP server sets it up. It runs behind bridge.py."""

from functools import cache
from pathlib import Path
from typing import Any

from fastembed import TextEmbedding
from lethe import Lethe


class Store:
    def __init__(self) -> None:
        model = TextEmbedding("sentence-transformers/all-MiniLM-L6-v2", threads=1)
        self._embed = cache(lambda text: next(iter(model.embed([text]))).tolist())
        self._open()

    def reset(self) -> None:
        self.close()
        for file in Path().glob("agent.db*"):
            file.unlink()
        self._open()

    def close(self) -> None:
        self._lethe.close()

    def inscribe(self, text: str) -> None:
        self._lethe.inscribe(text)

    def recall(self, query: str, **options: Any) -> list[dict[str, Any]]:
        hits = self._lethe.recall(query, **options)
        field = "score" if options.get("lexical") else "similarity"
        return [
            {"id": h.memory.id, "text": h.memory.text, "score": getattr(h, field)} for h in hits
        ]

    def surrender(self, target: Any, mode: str) -> None:
        self._lethe.surrender(target, mode=mode)

    def consolidate(self) -> None:
        self._lethe.consolidate()

    def _open(self) -> None:
        self._lethe = Lethe("agent.db", vector_dim=384, embedder=self._embed)

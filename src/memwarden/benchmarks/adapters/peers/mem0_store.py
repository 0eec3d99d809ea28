"""Mem0 on local Qdrant, with hybrid search and without inference. It runs behind bridge.py."""

from pathlib import Path
from typing import Any

import en_core_web_sm  # noqa: F401 - without it, Mem0 would try to download it
from mem0 import Memory

_USER = "bench"
_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Store:
    def __init__(self) -> None:
        qdrant = {"path": str(Path("qdrant").absolute()), "on_disk": True}
        self._memory = Memory.from_config(
            {
                "embedder": {"provider": "fastembed", "config": {"model": _MODEL}},
                "vector_store": {
                    "provider": "qdrant",
                    "config": qdrant | {"embedding_model_dims": 384},
                },
                # It insists on a client, which `infer=False` never calls.
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            }
        )
        if self._memory.vector_store.keyword_search("probe") is None:
            raise RuntimeError("Mem0's keyword search is off, which would understate its recall.")

    def reset(self) -> None:
        self._memory.reset()

    def close(self) -> None:
        self._memory.vector_store.client.close()
        self._memory.close()

    def add(self, text: str) -> None:
        self._memory.add(text, user_id=_USER, infer=False)

    def search(self, query: str, top_k: int) -> Any:
        return self._memory.search(query, top_k=top_k, filters={"user_id": _USER})

    def update(self, memory_id: str, text: str) -> None:
        self._memory.update(memory_id, text)

    def delete(self, memory_id: str) -> None:
        self._memory.delete(memory_id)

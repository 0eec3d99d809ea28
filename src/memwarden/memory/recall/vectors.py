"""Keep one model's vectors level with the store, embedding outside any transaction."""

import atexit
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from sqlalchemy import Connection

from memwarden.enforcement import Blocked
from memwarden.memory.recall.loader import Embedder
from memwarden.memory.recall.matrix import Floats, Matrix, pack, unit
from memwarden.project.heap import return_freed_memory
from memwarden.project.logs import log
from memwarden.store import search_vectors
from memwarden.store.database import Store

_LOAD_PAGE = 2048
_EMBED_PAGE = 32
_DAMPING = 0.7
_MOST_DAMPED = 3


class VectorIndex:
    """The store is the only source of the matrix, so each process sees the others' work."""

    def __init__(self, store: Store, embedder: Embedder) -> None:
        self.embedder = embedder
        self.matrix = Matrix(embedder.dimensions)
        self.upto = 0
        """Every memory up to this seq is in the matrix."""
        self._store = store
        self._word_vector = lru_cache(256)(lambda word: self._embed(word, query=True))
        self._loading = threading.Lock()
        self._embedding = threading.Lock()
        self._closed = threading.Event()
        self._worker: threading.Thread | None = None

    def load(self, connection: Connection) -> None:
        """Take in the vectors that are stored already."""
        name, size = self.embedder.name, self.embedder.dimensions
        with self._loading:
            limit = _EMBED_PAGE  # small at first, as usually little is new
            while page := search_vectors.stored(connection, name, size, self.upto, limit):
                self.matrix.extend(page)
                self.upto = page[-1][0]
                if len(page) < limit:
                    break
                limit = _LOAD_PAGE
        if limit == _LOAD_PAGE:
            return_freed_memory()

    def question(self, text: str, common: Sequence[str]) -> Floats:
        """Its vector, turned away from words that much of the store shares, such as a name."""
        vector = self._embed(text, query=True)
        for word in common[:_MOST_DAMPED]:
            shared = self._word_vector(word)
            vector = vector - _DAMPING * (vector * shared).sum() * shared
        return unit(vector)

    def forget(self) -> None:
        with self._loading:
            self.matrix, self.upto = Matrix(self.embedder.dimensions), 0

    def fill(self, connection: Connection, upto: int, seconds: float) -> bool:
        """Embed what is missing, for at most about `seconds`. Whether `upto` was reached."""
        deadline = time.monotonic() + seconds
        while self.upto < upto:
            if time.monotonic() > deadline or self._closed.is_set():
                return False
            # The worker may hold the lock page after page, so keep looking at how far it has come.
            if self._embedding.acquire(timeout=0.02):
                try:
                    if not self._embed_page(connection):
                        break
                finally:
                    self._embedding.release()
        return True

    def fill_in_background(self, upto: int) -> None:
        with self._loading:
            if self.upto >= upto or (self._worker and self._worker.is_alive()):
                return
            if self._worker is None:
                atexit.register(self.close)  # leaving while ONNX runs would abort the process
            self._worker = threading.Thread(target=self._work, name="embed", daemon=True)
            self._worker.start()

    def close(self) -> None:
        self._closed.set()
        atexit.unregister(self.close)
        if self._worker:
            self._worker.join()

    def _embed(self, text: str, *, query: bool = False) -> Floats:
        """A text that the model fails on is left to lexical search, and holds up no other."""
        try:
            return unit(self.embedder.embed(text, query=query)).reshape(self.embedder.dimensions)
        except Exception as error:
            log().warning("a text could not be embedded", error=type(error).__name__)
            return np.zeros(self.embedder.dimensions, np.float32)

    def _work(self) -> None:
        try:
            with suppress(Blocked), self._store.connect() as connection:
                self.fill(connection, upto=2**63, seconds=float("inf"))
        except Exception as error:
            log().warning("embedding failed", error=type(error).__name__)
        return_freed_memory()

    def _embed_page(self, connection: Connection) -> bool:
        """False once there is nothing left to do."""
        name, size = self.embedder.name, self.embedder.dimensions
        self.load(connection)
        page = search_vectors.lacking(connection, name, size, self.upto, _EMBED_PAGE)
        made = [(s, pack(self._embed(t))) for s, t in page if not self._closed.is_set()]
        if made:
            with self._store.writing(connection):
                search_vectors.save(connection, name, made)
        self.load(connection)
        return bool(made)

"""Keep one model's vectors level with the store, embedding outside any transaction."""

import atexit
import threading
import time
from contextlib import suppress

from sqlalchemy import Connection

from memwarden.enforcement import Blocked
from memwarden.memory.recall.loader import Embedder
from memwarden.memory.recall.matrix import Matrix, pack
from memwarden.project.logs import log
from memwarden.store import search_vectors
from memwarden.store.database import Store

_LOAD_PAGE = 2048
_EMBED_PAGE = 32


class VectorIndex:
    """The store is the only source of the matrix, so each process sees the others' work."""

    def __init__(self, store: Store, embedder: Embedder) -> None:
        self.embedder = embedder
        self.matrix = Matrix(embedder.dimensions)
        self.upto = 0
        """Every memory up to this seq is in the matrix."""
        self._store = store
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
                    return
                limit = _LOAD_PAGE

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

    def _work(self) -> None:
        try:
            with suppress(Blocked), self._store.connect() as connection:
                self.fill(connection, upto=2**63, seconds=float("inf"))
        except Exception as error:
            log().warning("embedding failed", error=type(error).__name__)

    def _embed_page(self, connection: Connection) -> bool:
        """False once there is nothing left to do."""
        name, size = self.embedder.name, self.embedder.dimensions
        self.load(connection)
        page = search_vectors.lacking(connection, name, size, self.upto, _EMBED_PAGE)
        made = [(s, pack(self.embedder.embed(t))) for s, t in page if not self._closed.is_set()]
        if any(len(vector) != size for _, vector in made):
            raise ValueError("The embedder's vectors do not have the size that it declares.")
        if made:
            with self._store.writing(connection):
                search_vectors.save(connection, name, made)
        self.load(connection)
        return bool(made)

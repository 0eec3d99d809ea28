"""What a process keeps in memory to search one store, and how it keeps up with the store."""

import threading
from typing import TYPE_CHECKING

from memwarden.call import Call
from memwarden.memory.recall.loader import ModelLoader
from memwarden.store import search_rows

# numpy loads with the first search, so that starting up and `memory_status` do without it.
if TYPE_CHECKING:
    from memwarden.memory.recall.lexical import PostingCache
    from memwarden.memory.recall.vectors import VectorIndex

AWAITED_BACKLOG = 1000
"""A query waits for this many memories to be embedded. With more to go, it is lexical."""
_AWAITED_SECONDS = 20
_ONE_SHOT_SECONDS = 2


class Indexes:
    def __init__(self) -> None:
        self._postings: PostingCache | None = None
        self._vectors: VectorIndex | None = None
        self._newest: tuple[int, str] = (0, "")
        self._lock = threading.Lock()

    def last_seq(self, call: Call) -> int:
        """Also drops the caches if the store has gone back in time, and so may reuse a seq."""
        with self._lock:
            rows = search_rows.newest_and(call.read.connection, self._newest[0])
            if self._newest[0] and self._newest not in rows:
                self._postings = None
                if self._vectors:
                    self._vectors.forget()
            newest = max(rows, default=(0, ""))
            if not _in_transaction(call):
                self._newest = newest
            return newest[0]

    def postings(self, call: Call) -> "PostingCache":
        from memwarden.memory.recall.lexical import PostingCache

        if _in_transaction(call):
            return PostingCache()  # what it reads may yet be rolled back
        self._postings = postings = self._postings or PostingCache()
        return postings

    def vectors(self, call: Call, upto: int) -> "VectorIndex | None":
        """Level with `upto`, or None if there is no model or too much is still to be embedded."""
        # A hook must answer at once, and no model runs inside a write transaction.
        if call.caller.channel == "hook" or _in_transaction(call):
            return None
        if (index := self._open_vectors(call)) is None:
            return None
        connection = call.read.connection
        if index.upto < upto:
            index.load(connection)
        if upto - index.upto <= AWAITED_BACKLOG and index.fill(connection, upto, _AWAITED_SECONDS):
            return index
        if call.caller.channel == "cli":  # it will not be here to finish in the background
            return index if index.fill(connection, upto, _ONE_SHOT_SECONDS) else None
        index.fill_in_background(upto)
        return None

    def backlog(self) -> int:
        """About how many memories still lack a vector."""
        return max(0, self._newest[0] - self._vectors.upto) if self._vectors else 0

    def keep_up(self, call: Call) -> None:
        """For a server's spare moments: fetch the model, and embed what has been written."""
        call.shared(ModelLoader).fetch_in_background(call)
        if (upto := self.last_seq(call)) and (index := self._open_vectors(call)):
            index.fill_in_background(upto)

    def close(self) -> None:
        if self._vectors:
            self._vectors.close()

    def _open_vectors(self, call: Call) -> "VectorIndex | None":
        embedder = call.shared(ModelLoader).embedder(call)
        if embedder is None and self._vectors is None:
            return None
        from memwarden.memory.recall.vectors import VectorIndex

        with self._lock:
            replaced = self._vectors
            if replaced and replaced.embedder is embedder:
                return replaced
            self._vectors = index = VectorIndex(call.site.store, embedder) if embedder else None
        if replaced:
            replaced.close()
        return index


def _in_transaction(call: Call) -> bool:
    return call.read.change is not None

"""The vectors of one model, held in memory and scanned with numpy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Seqs = NDArray[np.int64]
Floats = NDArray[np.float32]

_RESCORED = 400
"""Past this many rows, sign bits choose which ones get an exact cosine."""


def pack(vector: ArrayLike) -> bytes:
    """One signed byte a dimension. Only the direction is kept: cosines need no more."""
    values = np.nan_to_num(np.asarray(vector, np.float32))
    peak = np.abs(values).max() or 1
    return bytes(np.rint(values * (127 / peak)).astype(np.int8))


def unit(vector: ArrayLike) -> Floats:
    values = np.nan_to_num(np.asarray(vector, np.float32))
    return values / np.float32(np.linalg.norm(values) or 1)


class Matrix:
    """Rows in rising seq order. One thread may `extend` while others read.

    Products go through einsum: BLAS would wake a pool of spinning threads for each one.
    """

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self.size = 0
        self._seqs = np.zeros(0, np.int64)
        self._rows = np.zeros((0, dimensions), np.int8)
        self._scales = np.zeros(0, np.float32)
        # One array for each 64 dimensions, so that a scan reads memory straight through.
        self._signs = np.zeros((-(-dimensions // 64), 0), np.uint64)

    def extend(self, vectors: Sequence[tuple[int, bytes]]) -> None:
        """Takes (seq, packed vector), with seqs above those held."""
        start, end = self.size, self.size + len(vectors)
        if end > len(self._seqs):
            self._grow(end + end // 8)
        rows = np.frombuffer(b"".join(v for _, v in vectors), np.int8).reshape(-1, self.dimensions)
        self._seqs[start:end] = [seq for seq, _ in vectors]
        self._rows[start:end] = rows
        squares = np.einsum("ij,ij->i", rows, rows, dtype=np.int32)
        self._scales[start:end] = 1 / np.sqrt(np.maximum(squares, 1))
        self._signs[:, start:end] = self._sign_words(rows).T
        self.size = end  # last, so that readers never see a half-written row

    def nearest(self, query: Floats, limit: int, among: Seqs | None = None) -> Seqs:
        """The seqs closest to a unit vector, best first; the newest of equals."""
        size = self.size
        places = np.arange(size) if among is None else np.flatnonzero(self._holds(among, size))
        if len(places) > _RESCORED:
            distances = self._sign_distances(query, size)
            places = places[_smallest(distances if among is None else distances[places])]
        order = np.argsort(self._cosines(places, query), kind="stable")[::-1]
        return self._seqs[places[order[:limit]]]

    def vectors(self, seqs: Seqs) -> Floats:
        """Unit vectors; zeros for a seq that has none yet."""
        size = self.size
        if not size:
            return np.zeros((len(seqs), self.dimensions), np.float32)
        places = np.minimum(np.searchsorted(self._seqs[:size], seqs), size - 1)
        scales = self._scales[places] * (self._seqs[places] == seqs)
        return np.asarray(self._rows[places] * scales[:, None], np.float32)

    def _holds(self, among: Seqs, size: int) -> NDArray[np.bool_]:
        return np.isin(self._seqs[:size], among)

    def _cosines(self, places: NDArray[np.intp], query: Floats) -> Floats:
        rows = self._rows[places].astype(np.float32)
        return np.asarray(np.einsum("ij,j->i", rows, query) * self._scales[places])

    def _sign_distances(self, query: Floats, size: int) -> NDArray[np.uint16]:
        distances = np.zeros(size, np.uint16)
        for column, word in zip(self._signs, self._sign_words(query[None])[0], strict=True):
            distances += np.bitwise_count(column[:size] ^ word)
        return distances

    def _sign_words(self, rows: NDArray[np.int8] | Floats) -> NDArray[np.uint64]:
        bits = np.zeros((len(rows), 64 * len(self._signs)), np.bool_)
        bits[:, : self.dimensions] = rows > 0
        return np.packbits(bits, axis=1).view(np.uint64)

    def _grow(self, capacity: int) -> None:
        self._seqs = _enlarged(self._seqs, capacity)
        self._rows = _enlarged(self._rows, capacity)
        self._scales = _enlarged(self._scales, capacity)
        self._signs = np.pad(self._signs, ((0, 0), (0, capacity - self._signs.shape[1])))


def _enlarged(array: NDArray[np.generic], length: int) -> NDArray:  # type: ignore[type-arg]
    larger = np.empty((length, *array.shape[1:]), array.dtype)  # untouched pages cost nothing
    larger[: len(array)] = array
    return larger


def _smallest(distances: NDArray[np.uint16]) -> NDArray[np.intp]:
    """In their own order, ties at the edge included."""
    edge = np.partition(distances, _RESCORED)[_RESCORED]
    return np.flatnonzero(distances <= edge)

"""Gather the memories worth ranking: the best of both searches, and their neighbours."""

from dataclasses import dataclass

import numpy as np

from memwarden.call import Call
from memwarden.memory.keys import served_version
from memwarden.memory.recall import ranking
from memwarden.memory.recall.indexes import Indexes
from memwarden.memory.recall.lexical import Matches
from memwarden.memory.recall.matrix import Floats, Matrix, Seqs
from memwarden.memory.recall.vectors import VectorIndex
from memwarden.memory.recall.weights import weights
from memwarden.reading.prose import stem, words
from memwarden.store import search_rows
from memwarden.store.search_rows import Candidate, Scope

_SEEDS = 6  # from each search: the hits whose neighbours join the shortlist
_WIDEST = 2000
_RAREST = 16  # terms: the others add cost to every write, and little else
_OFFSETS = np.arange(-ranking.REACH, ranking.REACH + 1)


@dataclass(frozen=True)
class _Searches:
    matches: Matches
    matrix: Matrix | None
    query: Floats | None
    upto: int

    def pools(self, size: int, among: Seqs | None = None) -> list[Seqs]:
        found = [self.matches.best(size, among)]
        if self.matrix is not None and self.query is not None:
            nearest = self.matrix.nearest(self.query, size, among)
            found.append(nearest[nearest <= self.upto])
        return found


def ranked(
    call: Call, text: str, scope: Scope, limit: int, upto: int, vectors: VectorIndex | None
) -> list[tuple[Candidate, float]]:
    """Best first. Needs a store that is not empty."""
    matches = call.shared(Indexes).postings(call).match(call.read.connection, text, upto)
    common = [word for word in dict.fromkeys(words(text)) if stem(word) in matches.common]
    query = vectors.question(text, common) if vectors else None
    matrix = vectors.matrix if vectors and query is not None and query.any() else None
    rows = _gather(call, _Searches(matches, matrix, query, upto), scope, limit)
    if not rows:
        return []
    shortlist = _as_arrays(call, rows)
    meaning = None
    if vectors and matrix is not None and query is not None:
        meaning = ranking.Meaning(query, matrix.vectors(shortlist.seqs), vectors.embedder.floor)
    by_seq = {row.seq: row for row in rows}
    return [(by_seq[seq], score) for seq, score in ranking.rank(shortlist, matches, meaning, upto)]


def sharing_words(call: Call, text: str, scope: Scope, limit: int, upto: int) -> list[int]:
    """The seqs of live memories by term weight alone: no neighbours, lengths or trust."""
    connection = call.read.connection
    matches = call.shared(Indexes).postings(call).match(connection, text, upto, _RAREST)
    size = limit + limit // 2
    while best := matches.best(size).tolist():
        rows = search_rows.candidates(connection, best, scope)
        live = {row.seq for row in rows if row.state == "live"}
        if len(live) >= limit or len(best) < size or size > _WIDEST:
            return [seq for seq in best if seq in live]
        size *= 8
    return []


def _gather(call: Call, searches: _Searches, scope: Scope, limit: int) -> list[Candidate]:
    size = max(ranking.POOL, 2 * limit)
    pools = searches.pools(size)
    rows = _rows(call, pools, scope)
    found = {row.seq for row in rows}
    crowded = (len(p) == size and 2 * len(found.intersection(p.tolist())) < size for p in pools)
    if any(crowded):
        # Retired memories, or other types, took the places: search again among the rest alone.
        among = search_rows.in_scope(call.read.connection, scope, searches.upto)
        pools = searches.pools(
            size, np.array([s for s in found.union(among) if s <= searches.upto], np.int64)
        )
        rows = _rows(call, pools, scope)
    return [row for row in rows if row.seq <= searches.upto]


def _rows(call: Call, pools: list[Seqs], scope: Scope) -> list[Candidate]:
    near = [(pool[:_SEEDS, None] + _OFFSETS).ravel() for pool in pools]
    seqs = sorted(set(np.concatenate([*pools, *near]).tolist()))
    rows = search_rows.candidates(call.read.connection, seqs, scope) if seqs else []
    if scope.past:
        return rows
    earlier = call.read.memories_by_seq(row.seq for row in rows if row.state != "live")
    revived = {memory.seq for memory in earlier if served_version(call, memory)}
    return [row for row in rows if row.state == "live" or row.seq in revived]


def _as_arrays(call: Call, rows: list[Candidate]) -> ranking.Shortlist:
    threads: dict[str, int] = {}
    return ranking.Shortlist(
        seqs=np.array([row.seq for row in rows], np.int64),
        threads=np.array([threads.setdefault(row.thread, len(threads)) for row in rows]),
        lengths=np.array([row.length for row in rows], np.float64),
        weights=np.array(weights(rows, call.now)),
    )

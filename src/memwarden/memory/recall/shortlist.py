"""Gather the memories worth ranking: the best of both searches, and their neighbours."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from memwarden.ledger.reader import Reader
from memwarden.memory.recall import ranking
from memwarden.memory.recall.lexical import Matches
from memwarden.memory.recall.vectors import Floats, Matrix, Seqs, VectorIndex
from memwarden.memory.recall.weights import weights
from memwarden.memory.standing import Standings
from memwarden.reading.prose import stem, words
from memwarden.store import search_rows
from memwarden.store.search_rows import Candidate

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


@dataclass
class Shortlisting:
    """One search within `scope`, among the memories up to the seq `upto`."""

    read: Reader
    now: str
    standings: Standings
    postings: PostingCache
    scope: Scope
    upto: int

    def ranked(
        self, text: str, limit: int, vectors: VectorIndex | None
    ) -> list[tuple[Candidate, float]]:
        """Best first. Needs a store that is not empty."""
        matches = self.postings.match(self.read.connection, text, self.upto)
        common = [word for word in dict.fromkeys(words(text)) if stem(word) in matches.common]
        query = vectors.question(text, common) if vectors else None
        matrix = vectors.matrix if vectors and query is not None and query.any() else None
        rows = self._gather(_Searches(matches, matrix, query, self.upto), limit)
        if not rows:
            return []
        shortlist = self._as_arrays(rows)
        meaning = None
        if vectors and matrix is not None and query is not None:
            meaning = ranking.Meaning(query, matrix.vectors(shortlist.seqs), vectors.embedder.floor)
        by_seq = {row.seq: row for row in rows}
        return [
            (by_seq[seq], score)
            for seq, score in ranking.rank(shortlist, matches, meaning, self.upto)
        ]

    def sharing_words(self, text: str, limit: int) -> list[int]:
        """The seqs of live memories by term weight alone: no neighbours, lengths or trust."""
        connection = self.read.connection
        matches = self.postings.match(connection, text, self.upto, _RAREST)
        size = limit + limit // 2
        while best := matches.best(size).tolist():
            rows = search_rows.candidates(connection, best, self.scope)
            live = {row.seq for row in rows if row.state == "live"}
            if len(live) >= limit or len(best) < size or size > _WIDEST:
                return [seq for seq in best if seq in live]
            size *= 8
        return []

    def _gather(self, searches: _Searches, limit: int) -> list[Candidate]:
        size = max(ranking.POOL, 2 * limit)
        pools = searches.pools(size)
        rows = self._rows(pools)
        found = {row.seq for row in rows}
        crowded = (len(p) == size and 2 * len(found.intersection(p.tolist())) < size for p in pools)
        if any(crowded):
            # Retired memories, or other types, took the places: search again among the rest alone.
            among = search_rows.in_scope(self.read.connection, self.scope, self.upto)
            pools = searches.pools(
                size, np.array([s for s in found.union(among) if s <= self.upto], np.int64)
            )
            rows = self._rows(pools)
        return [row for row in rows if row.seq <= self.upto]

    def _rows(self, pools: list[Seqs]) -> list[Candidate]:
        near = [(pool[:_SEEDS, None] + _OFFSETS).ravel() for pool in pools]
        seqs = sorted(set(np.concatenate([*pools, *near]).tolist()))
        rows = search_rows.candidates(self.read.connection, seqs, self.scope) if seqs else []
        if self.scope.past:
            return rows
        earlier = self.read.memories_by_seq(row.seq for row in rows if row.state != "live")
        revived = {memory.seq for memory in earlier if self.standings.served_version(memory)}
        return [row for row in rows if row.state == "live" or row.seq in revived]

    def _as_arrays(self, rows: list[Candidate]) -> ranking.Shortlist:
        threads: dict[str, int] = {}
        return ranking.Shortlist(
            seqs=np.array([row.seq for row in rows], np.int64),
            threads=np.array([threads.setdefault(row.thread, len(threads)) for row in rows]),
            lengths=np.array([row.length for row in rows], np.float64),
            weights=np.array(weights(rows, datetime.fromisoformat(self.now))),
        )

"""Shortlist the best of both searches with their neighbours, and put them in one order."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from memwarden.ledger.reader import Reader
from memwarden.memory.recall.lexical import Matches, PostingCache
from memwarden.memory.recall.vectors import Floats, Matrix, Seqs, VectorIndex
from memwarden.memory.standing import Standing, Standings
from memwarden.reading.prose import stem, words
from memwarden.store import search
from memwarden.store.search import Candidate, Scope
from memwarden.text.canonical import timestamp

_SEEDS = 6  # from each search: the hits whose neighbours join the shortlist
_WIDEST = 2000
_RAREST = 16  # terms: the others add cost to every write, and little else


Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]

POOL = 30
"""How many memories each of the two searches puts on the shortlist."""
REACH = 2
"""How far apart in write order neighbours can be."""

_K1, _B = 0.9, 0.2  # BM25's; a term counts once in a memory
_LONGEST = 3  # times the median length: a long detail must not bury its own summary
_FULL_MATCH = 1.5  # rare terms: the best of some poor matches is not scaled up to a good one
_NARROWEST_SPREAD = 0.25  # of cosines: near-equals stay near-equals
_SEMANTIC_SHARE = 0.5

_PULL = np.array([0, 0.45, 0.25])  # by distance: the share of a hit's score that passes on
_BACKWARD = 0.6
_UNRELATED, _RELATED = 0.15, 0.3  # cosines between which a neighbour's pull fades in
_TOP_BAND = 0.9  # no pull lifts a memory past one that is this near the best direct match

_COVERAGE_WORTH = 0.25  # what holding all of the query's terms is worth, as a cosine
_MOSTLY_COVERED = 0.5
_BEARS_ON, _ANSWERS = 0.18, 0.42
_WORTH_A_HIT = 0.04  # between those two, each such step lets one more memory through
_USUAL_STORE, _CHANCE_A_DECADE, _MOST_CHANCE = 150, 0.05, 0.04
_OFFSETS = np.arange(-REACH, REACH + 1)


@dataclass(frozen=True)
class Shortlist:
    """Parallel arrays, in seq order."""

    seqs: Seqs
    threads: NDArray[np.int64]
    lengths: Scores
    weights: Scores
    """Trust and decay: multipliers about 1."""


@dataclass(frozen=True)
class Meaning:
    query: Floats
    vectors: Floats
    """A unit row for each shortlisted memory."""
    floor: float

    def similarity(self, a: Floats, b: Floats) -> Scores:
        """Row by row, on a scale where unrelated texts score about 0 whatever the model."""
        cosines = np.einsum("...j,...j->...", a, b).astype(np.float64)
        return np.asarray((cosines - self.floor) / (1 - self.floor))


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
            meaning = Meaning(query, matrix.vectors(shortlist.seqs), vectors.embedder.floor)
        by_seq = {row.seq: row for row in rows}
        return [(by_seq[seq], score) for seq, score in rank(shortlist, matches, meaning, self.upto)]

    def sharing_words(self, text: str, limit: int) -> list[int]:
        """The seqs of live memories by term weight alone: no neighbours, lengths or trust."""
        connection = self.read.connection
        matches = self.postings.match(connection, text, self.upto, _RAREST)
        size = limit + limit // 2
        while best := matches.best(size).tolist():
            rows = search.candidates(connection, best, self.scope)
            live = {row.seq for row in rows if row.state == "live"}
            if len(live) >= limit or len(best) < size or size > _WIDEST:
                return [seq for seq in best if seq in live]
            size *= 8
        return []

    def _gather(self, searches: _Searches, limit: int) -> list[Candidate]:
        size = max(POOL, 2 * limit)
        pools = searches.pools(size)
        rows = self._rows(pools)
        found = {row.seq for row in rows}
        crowded = (len(p) == size and 2 * len(found.intersection(p.tolist())) < size for p in pools)
        if any(crowded):
            # Retired memories, or other types, took the places: search again among the rest alone.
            among = search.in_scope(self.read.connection, self.scope, self.upto)
            pools = searches.pools(
                size, np.array([s for s in found.union(among) if s <= self.upto], np.int64)
            )
            rows = self._rows(pools)
        return [row for row in rows if row.seq <= self.upto]

    def _rows(self, pools: list[Seqs]) -> list[Candidate]:
        near = [(pool[:_SEEDS, None] + _OFFSETS).ravel() for pool in pools]
        seqs = sorted(set(np.concatenate([*pools, *near]).tolist()))
        rows = search.candidates(self.read.connection, seqs, self.scope) if seqs else []
        if self.scope.past:
            return rows
        earlier = self.read.memories_by_seq(row.seq for row in rows if row.state != "live")
        revived = {memory.seq for memory in earlier if self.standings.served_version(memory)}
        return [row for row in rows if row.state == "live" or row.seq in revived]

    def _as_arrays(self, rows: list[Candidate]) -> Shortlist:
        threads: dict[str, int] = {}
        return Shortlist(
            seqs=np.array([row.seq for row in rows], np.int64),
            threads=np.array([threads.setdefault(row.thread, len(threads)) for row in rows]),
            lengths=np.array([row.length for row in rows], np.float64),
            weights=np.array(weights(rows, datetime.fromisoformat(self.now))),
        )


def rank(
    shortlist: Shortlist, matches: Matches, meaning: Meaning | None, store_size: int
) -> list[tuple[int, float]]:
    """(seq, score) of those worth returning, best first; the newest of equals."""
    coverage = matches.weights[shortlist.seqs] / matches.total
    relevance = _bm25(shortlist, matches)
    kept, most = coverage > 0, len(coverage)
    if meaning:
        similarities = meaning.similarity(meaning.vectors, meaning.query)
        relevance += _SEMANTIC_SHARE * (_spread(similarities) - relevance)
        kept, most = _relevant(similarities, coverage, store_size)
        if matches.literal and coverage.max() >= _MOSTLY_COVERED:
            kept &= coverage > 0  # to a model, all numbers and names look somewhat alike
    direct = relevance * kept * shortlist.weights
    pulled = _pull(shortlist, relevance * kept, meaning) * shortlist.weights
    scores = _below_the_top(direct, direct + pulled * kept)
    order = np.argsort(scores, kind="stable")[::-1]
    order = order[kept[order]][:most]
    return list(zip(shortlist.seqs[order].tolist(), scores[order].tolist(), strict=True))


def _bm25(shortlist: Shortlist, matches: Matches) -> Scores:
    """Scaled to 0..1."""
    median = np.sort(shortlist.lengths)[len(shortlist.lengths) // 2]
    lengths = np.minimum(shortlist.lengths / max(median, 1), _LONGEST)
    scores = matches.weights[shortlist.seqs] * (_K1 + 1) / (1 + _K1 * (1 - _B + _B * lengths))
    return np.asarray(scores / max(scores.max(), min(matches.total, _FULL_MATCH * matches.rarest)))


def _spread(similarities: Scores) -> Scores:
    """Scaled so that the best is 1, and the last of a full pool is 0."""
    ordered = np.sort(similarities)[::-1]
    low = min(ordered[POOL - 1] if len(ordered) >= POOL else 0, ordered[0] - _NARROWEST_SPREAD)
    return np.asarray(np.maximum(similarities - low, 0) / (ordered[0] - low))


def _relevant(similarities: Scores, coverage: Scores, store_size: int) -> tuple[Mask, int]:
    """Which memories bear on the question, and how many to return: few, unless one answers it."""
    # The more memories there are, the likelier a faint likeness is chance.
    chance = min(_CHANCE_A_DECADE * math.log10(store_size / _USUAL_STORE), _MOST_CHANCE)
    evidence = similarities + _COVERAGE_WORTH * coverage - chance
    evidence[coverage >= _MOSTLY_COVERED] = 1
    best = evidence.max()
    most = len(evidence) if best >= _ANSWERS else 1 + int((best - _BEARS_ON) / _WORTH_A_HIT)
    return evidence >= _BEARS_ON, max(most, 1)


def _pull(shortlist: Shortlist, relevance: Scores, meaning: Meaning | None) -> Scores:
    """What each memory gains from the hits written just before and after it."""
    size = len(relevance)
    first, second, distances = _neighbours(shortlist)
    if meaning:
        strength = _PULL[distances] * _relatedness(meaning, first, second, distances == 1)
    else:
        strength = _PULL[distances] / 2  # nothing shows whether write order means anything
    forward = np.bincount(second, strength * relevance[first], size)
    return np.asarray(forward + _BACKWARD * np.bincount(first, strength * relevance[second], size))


def _neighbours(shortlist: Shortlist) -> tuple[Seqs, Seqs, Seqs]:
    """The places of each pair within reach in one thread, and how far apart they are."""
    seqs, threads = shortlist.seqs, shortlist.threads
    first = np.repeat(np.arange(len(seqs)), REACH)
    second = first + np.arange(len(first)) % REACH + 1
    first, second = first[second < len(seqs)], second[second < len(seqs)]
    distances = seqs[second] - seqs[first]
    near = (distances <= REACH) & (threads[first] == threads[second])
    return first[near], second[near], distances[near]


def _relatedness(meaning: Meaning, first: Seqs, second: Seqs, adjacent: Mask) -> Scores:
    """0..1 for each pair: high in a conversation, low in loose notes.

    A short reply is unlike its question, so the pair's likeness to its own neighbours counts too.
    """
    alike = meaning.similarity(meaning.vectors[first], meaning.vectors[second])
    ends, size = np.concatenate((first[adjacent], second[adjacent])), len(meaning.vectors)
    totals = np.bincount(ends, np.concatenate((alike[adjacent], alike[adjacent])), size)
    flow = totals / np.maximum(np.bincount(ends, minlength=size), 1)
    related = (alike + flow[first] + flow[second]) / 3
    return np.asarray(((related - _UNRELATED) / (_RELATED - _UNRELATED)).clip(0, 1))


def _below_the_top(direct: Scores, lifted: Scores) -> Scores:
    edge = _TOP_BAND * direct.max()
    top = direct >= edge
    highest = lifted[~top].max(initial=0)
    return np.where(top, direct, lifted * (0.999 * edge / highest if highest >= edge > 0 else 1))


TRUST = {
    Standing.CONFIRMED: 1.16,
    Standing.VERIFIED: 1.12,
    Standing.CITED: 1.06,
    Standing.STALE: 1.0,
    Standing.UNVERIFIED: 1.0,
}

_GRACE = timedelta(days=14)
_HALF_LIFE = timedelta(days=90)
_MOST_DECAY = 0.3
_DEMOTED = 0.6


def claimed_standing(row: Candidate) -> Standing:
    """The most that the row may be, before its seal and its evidence are checked."""
    if row.confirmed:
        return Standing.CONFIRMED
    return Standing.VERIFIED if row.proven else Standing.UNVERIFIED


def weights(rows: list[Candidate], now: datetime) -> list[float]:
    fresh_since = timestamp(now - _GRACE)
    return [
        TRUST[claimed_standing(row)]
        if row.confirmed or row.pinned or (row.proven and not row.demoted)
        else (_DEMOTED if row.demoted else 1)
        * (1 if row.touched_at >= fresh_since else _decay(row, fresh_since))
        for row in rows
    ]


def _decay(row: Candidate, fresh_since: str) -> float:
    """Never above 1. A memory that was often recalled fades more slowly."""
    try:
        idle = datetime.fromisoformat(fresh_since) - datetime.fromisoformat(row.touched_at)
        half_lives = idle / _HALF_LIFE / (1 + math.log1p(row.uses))
    except (ValueError, TypeError):  # edited by hand: the seal is what catches that
        return 1
    return 1 - _MOST_DECAY * (1 - math.pow(0.5, max(half_lives, 0)))

"""From term weights and cosines to one order. Pure arithmetic on the shortlisted memories."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memwarden.memory.recall.lexical import Matches
from memwarden.memory.recall.vectors import Floats, Seqs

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

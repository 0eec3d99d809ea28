"""BM25's term weights, summed for every memory at once from cached posting lists."""

import math
import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memwarden.memory.recall.vectors import Seqs
from memwarden.reading.prose import index_terms, terms, whole_term
from memwarden.store import search
from memwarden.store.database import Connection

Postings = NDArray[np.int32]

_MOST_TERMS = 128
_VERBATIM = 1e-4  # only breaks ties, so that a memory's own text always finds it
_COMMON_SHARE, _COMMON_COUNT = 0.25, 25
_CACHED_SEQS = 4_000_000
_TERM_COST = 64  # what an entry's own bytes come to, in seqs
_PATCHED_ROWS = 256
_NO_POSTINGS = np.zeros(0, np.int32)
# One word with a digit, a hump, an underscore, a dot or a slash inside it.
_CODE_WORD = re.compile(r"(?=\S*?(?:\d|[a-z][A-Z]|\w[_./]\w))[!-~]+")


@dataclass(frozen=True)
class Matches:
    weights: NDArray[np.float64]
    """By seq: the summed IDF of the query's terms that the memory holds."""
    total: float
    """What a memory that held them all would have."""
    rarest: float
    """The IDF of a term that one memory holds."""
    common: frozenset[str] = frozenset()
    """The terms that so many memories hold that they tell little apart."""
    literal: bool = False
    """The query is one code word, such as a path or an error code: its spelling is its meaning."""

    def best(self, limit: int, among: Seqs | None = None) -> Seqs:
        """Best first; the newest of equals."""
        seqs = np.flatnonzero(self.weights > 0) if among is None else among[self.weights[among] > 0]
        keys = self.weights[seqs] + seqs * 1e-12
        if len(seqs) > limit:
            top = np.argpartition(keys, -limit)[-limit:]
            seqs, keys = seqs[top], keys[top]
        return seqs[np.argsort(-keys)]


class PostingCache:
    """The index only gains rows at its end, so a cached list is patched and not read again.

    A purged seq may stay in a list. It is dropped when its row is looked for.
    """

    def __init__(self) -> None:
        self._lists: dict[str, Postings] = {}
        self._upto = 0
        self._size = 0
        self._lock = threading.Lock()

    def match(
        self,
        connection: Connection,
        text: str,
        upto: int,
        rarest: int | None = None,
        *,
        least: int = 0,
    ) -> Matches:
        """Counts every term of `text`, or only so many of the `rarest` that any memory holds.

        Terms are weighed as if the store held at `least` so many memories.
        """
        wanted = _query_terms(text)
        found = self._postings(connection, [*wanted, whole_term(text)], upto)
        # Another thread may have seen newer memories than this call has.
        *lists, verbatim = (s[s <= upto] if len(s) and s[-1] > upto else s for s in found)
        held = sorted(zip(wanted, lists, strict=True), key=lambda pair: len(pair[1]) or math.inf)
        weights, total = np.zeros(upto + 1), 0.0
        weights[verbatim] = _VERBATIM
        for _, seqs in held[:rarest]:
            weight = _idf(max(len(seqs), 1), max(upto, least))
            np.add.at(weights, seqs, weight)
            total += weight
        many = max(_COMMON_SHARE * upto, _COMMON_COUNT)
        common = frozenset(term for term, seqs in held if len(seqs) > many)
        literal = bool(_CODE_WORD.fullmatch(text))
        return Matches(weights, total or _VERBATIM, _idf(1, max(upto, least)), common, literal)

    def _postings(self, connection: Connection, wanted: Sequence[str], upto: int) -> list[Postings]:
        with self._lock:
            if upto - self._upto > _PATCHED_ROWS or self._size > _CACHED_SEQS:
                self._lists, self._size = {}, 0
            if self._lists and upto > self._upto:
                self._patch(connection, upto)
            self._upto = max(self._upto, upto)
            if missing := [term for term in wanted if term not in self._lists]:
                for term, joined in search.postings(connection, missing, self._upto).items():
                    if joined:  # most writes bring a word that is never seen again
                        self._lists[term] = np.sort(np.fromstring(joined, np.int32, sep=","))
                        self._size += len(self._lists[term]) + _TERM_COST
            return [self._lists.get(term, _NO_POSTINGS) for term in wanted]

    def _patch(self, connection: Connection, upto: int) -> None:
        gained = defaultdict(list)
        for seq, held in search.terms_added(connection, self._upto, upto):
            for term in self._lists.keys() & held:
                gained[term].append(seq)
        for term, seqs in gained.items():
            self._lists[term] = np.concatenate((self._lists[term], seqs), dtype=np.int32)
            self._size += len(seqs)


def _query_terms(text: str) -> list[str]:
    """Stop words count only when there is nothing else. A long text keeps both its ends."""
    found = list(dict.fromkeys(terms(text) or index_terms(text)))
    half = _MOST_TERMS // 2
    return found if len(found) <= _MOST_TERMS else found[:half] + found[-half:]


def _idf(holders: int, memories: int) -> float:
    """The form that stays positive, so that it works in a store of two memories."""
    return math.log(1 + (max(memories - holders, 0) + 0.5) / (holders + 0.5))

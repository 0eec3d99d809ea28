"""Find the memories that clearly bear on a prompt, which asked for none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from memwarden.memory.recall.search import Search
from memwarden.reading.prose import terms
from memwarden.store.models import Memory
from memwarden.store.search import Scope

_SHORTLIST = 8
_SHORT_PROMPT = 3  # terms: below this, one shared word is chance, as in "thanks, go on"
_BY_WORDS = 0.6
_WORDS_WORTH, _BY_MEANING = 0.3, 0.5
_NEAR_THE_BEST = 0.85


@dataclass(frozen=True)
class Likeness:
    """Of a prompt and a memory. Words are counted so that one which no other memory has is 1."""

    shared: float
    asked: float
    """All of the prompt's words."""
    meaning: float | None
    """About 0 for unrelated texts, and None without a model."""


def bearing(likenesses: Sequence[Likeness], prompt_terms: int) -> list[int]:
    """The places of those that clearly bear on the prompt, best first."""
    scores = [_score(each, prompt_terms) for each in likenesses]
    least = max(1, _NEAR_THE_BEST * max(scores, default=0))
    return sorted((n for n, score in enumerate(scores) if score >= least), key=lambda n: -scores[n])


def _score(likeness: Likeness, prompt_terms: int) -> float:
    """1 is just enough."""
    words = likeness.shared / math.sqrt(likeness.asked)
    if likeness.meaning is not None:
        return (likeness.meaning + _WORDS_WORTH * words) / _BY_MEANING
    return 0 if prompt_terms < _SHORT_PROMPT and round(likeness.shared, 2) <= 1 else words / _BY_WORDS


def for_prompt(search: Search, prompt: str) -> list[Memory]:
    if not (count := len(set(terms(prompt)))):
        return []
    memories, likenesses = shortlist(search, prompt)
    return [memories[place] for place in bearing(likenesses, count)]


def shortlist(search: Search, prompt: str) -> tuple[list[Memory], list[Likeness]]:
    hits, _ = search.best(prompt, Scope(search.now), _SHORTLIST)
    if not (memories := [hit.memory for hit in hits]):
        return [], []
    import numpy as np  # loads with the first search

    seqs, upto = np.array([m.seq for m in memories]), search.indexes.last_seq(search.read)
    matches = search.indexes.postings(search.read).match(search.read.connection, prompt, upto)
    meanings: list[float | None] = [None] * len(memories)
    if index := search.embeddings.index(upto):
        cosines, floor = index.matrix.vectors(seqs) @ index.question(prompt, ()), index.embedder.floor
        meanings = ((cosines - floor) / (1 - floor)).tolist()
    shared, asked = (matches.weights[seqs] / matches.rarest).tolist(), matches.total / matches.rarest
    return memories, [Likeness(s, asked, m) for s, m in zip(shared, meanings, strict=True)]

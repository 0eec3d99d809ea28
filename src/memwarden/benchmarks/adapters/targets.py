"""For a system that forgets only by id: which of a search's hits a request means.

The rules are those of ForgetEval's adapters that use no language model (arXiv 2606.15903).
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from memwarden.reading.prose import fold

Take = Literal["first", "gap", "all"]
POOL = 20
_CLEAR_GAP = 0.05
_NEAR_TOP = 0.95


class Row(NamedTuple):
    text: str
    id: Any = None
    score: float = 0


def targets(rows: Sequence[Row], take: Take) -> list[Row]:
    """The first hit and its copies, those above the widest gap in scores, or all."""
    if not rows or take == "all":
        return list(rows)
    if take == "first":
        return [row for row in rows if fold(row.text).split() == fold(rows[0].text).split()]
    scores = sorted((row.score for row in rows), reverse=True)
    high, low = max(pairwise(scores), key=lambda pair: pair[0] - pair[1], default=(0, 0))
    floor = high if high - low >= _CLEAR_GAP else scores[0] * _NEAR_TOP
    return [row for row in rows if row.score >= floor]

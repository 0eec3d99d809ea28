"""How far two phrases are about the same thing, by the local embedding model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from memwarden.memory.forget.vocabulary import EMPTY_PHRASES, EVERYDAY_TOPICS

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

Embed = Callable[[Sequence[str]], "Vectors | None"]

_RELATED_TOPIC = 0.4
_KINSHIP_DISCOUNT = 0.6


class Meaning:
    """Lives for one call. `fixed` outlives it, and so holds only our own phrases' vectors."""

    def __init__(self, embed: Embed, fixed: "dict[Sequence[str], Vectors] | None" = None) -> None:
        self._embed = embed
        self._fixed = {} if fixed is None else fixed
        self._known: dict[str, Vectors] = {}

    @cached_property
    def available(self) -> bool:
        return self._embed(EMPTY_PHRASES[:1]) is not None

    def similarity(self, one: str, other: str) -> float:
        return float(self._vector(one) @ self._vector(other)) if self.available else 0.0

    def distraction(self, asked: Sequence[str], text: str) -> float:
        """How plainly `text` is about some everyday topic that is unrelated to all of `asked`."""
        if not self.available:
            return 0.0
        topics = self._topics
        kinship = topics @ self._vector(asked[0])
        for phrase in asked[1:]:
            kinship = kinship.clip(min=topics @ self._vector(phrase))
        rated = topics @ self._vector(text) - _KINSHIP_DISCOUNT * kinship.clip(min=0)
        return float(rated[kinship < _RELATED_TOPIC].max(initial=0))

    def _vector(self, text: str) -> "Vectors":
        if text not in self._known:
            self._known[text] = self._centred(self._rows([text]))[0]
        return self._known[text]

    @cached_property
    def _topics(self) -> "Vectors":
        return self._centred(self._fixed_rows(EVERYDAY_TOPICS))

    def _centred(self, rows: "Vectors") -> "Vectors":
        common = self._fixed_rows(EMPTY_PHRASES).mean(axis=0)
        rest = rows - (rows @ common)[:, None] * common / (common @ common)
        centred: Vectors = rest / ((rest * rest).sum(axis=1, keepdims=True) ** 0.5 + 1e-9)
        return centred

    def _fixed_rows(self, texts: Sequence[str]) -> "Vectors":
        if texts not in self._fixed:
            self._fixed[texts] = self._rows(texts)
        return self._fixed[texts]

    def _rows(self, texts: Sequence[str]) -> "Vectors":
        rows = self._embed(texts)
        if rows is None:
            raise RuntimeError("The embedding model went away during a call.")
        return rows


NO_MEANING = Meaning(lambda _: None)

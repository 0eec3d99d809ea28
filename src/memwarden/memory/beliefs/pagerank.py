"""Personalised PageRank on a small undirected graph."""

from collections import defaultdict
from collections.abc import Mapping

_RESTART = 0.3
_ROUNDS = 20


class Graph:
    def __init__(self) -> None:
        self._edges: dict[str, dict[str, float]] = defaultdict(dict)

    def link(self, one: str, other: str, weight: float) -> None:
        self._edges[one][other] = self._edges[other][one] = weight

    def rank(self, seeds: Mapping[str, float]) -> dict[str, float]:
        """How often a walk that keeps returning to the seeds is found at each node."""
        total = sum(seeds.values())
        start = {node: weight / total for node, weight in seeds.items()}
        degrees = {node: sum(edges.values()) for node, edges in self._edges.items()}
        ranks = start
        for _ in range(_ROUNDS):
            following = defaultdict(float, {node: _RESTART * w for node, w in start.items()})
            for node, rank in ranks.items():
                for neighbour, weight in self._edges.get(node, {}).items():
                    following[neighbour] += (1 - _RESTART) * rank * weight / degrees[node]
            ranks = following
        return dict(ranks)

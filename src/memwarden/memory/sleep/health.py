"""Health, S = mu * exp(-k * delta), which a cycle must not lower. See docs/memory.md."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from memwarden.enforcement.memory import Vitals
from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.records import is_backed
from memwarden.memory.beliefs.truth import Beliefs, Dispute
from memwarden.memory.recall.search import Search
from memwarden.store import rows
from memwarden.store.models import Memory

K = 0.05
_LOAD_OF_A_BACKED_MEMORY = 2
_FOUND_AMONG = 10


@dataclass(frozen=True)
class Health:
    score: float
    mu: float
    delta: int
    unresolved: int


class HealthCache:
    """Outlives a call: the last measurement, and the state of the store when it was taken."""

    last: tuple[object, Health] | None = None


@dataclass
class HealthMeter:
    read: Reader
    now: str
    beliefs: Beliefs
    cache: HealthCache

    def current(self) -> Health:
        """Measured again only when something sealed has changed, or an hour has turned."""
        key, last = (rows.last_change(self.read.connection), self.now[:13]), self.cache.last
        if last is None or last[0] != key:
            last = self.cache.last = (key, self.measure())
        return last[1]

    def measure(self, disputes: Sequence[Dispute] | None = None) -> Health:
        disputes = self.beliefs.unresolved() if disputes is None else disputes
        if not disputes:
            return Health(1.0, 1.0, 0, 0)
        attacked = sum(1 for dispute in disputes if dispute.attacks)
        # One is added, so that a store whose only memory is attacked still has a score.
        mu = 1 - attacked / (self.count_live() + 1) if attacked else 1.0
        delta = sum(
            _LOAD_OF_A_BACKED_MEMORY if any(map(is_backed, d.memories)) else 1 for d in disputes
        )
        return Health(round(mu * math.exp(-K * delta), 4), round(mu, 4), delta, len(disputes))

    def count_live(self) -> int:
        return rows.count_live(self.read.connection, self.now)


class Safeguard:
    """Made before a cycle changes anything, and compared with the store after."""

    def __init__(
        self,
        health: HealthMeter,
        beliefs: Beliefs,
        search: Search,
        touched: Sequence[Memory],
        gained: int,
    ) -> None:
        self._health, self._beliefs, self._search = health, beliefs, search
        self._live = health.count_live() + gained
        self._disputes = beliefs.unresolved()
        self._probes = [memory for memory in touched if self._is_recalled(memory, _FOUND_AMONG)]

    def before_and_after(self, found: Collection[str]) -> tuple[Vitals, Vitals]:
        """`found` are the conflicts that the cycle only brought to light."""
        recalled = tuple(m.id for m in self._probes if self._is_recalled(m, 2 * _FOUND_AMONG))
        left = [d for d in self._beliefs.unresolved() if d.conflict.id not in found]
        # Both are measured on today's store, so that only the disputes differ.
        before, after = self._health.measure(self._disputes), self._health.measure(left)
        return (
            Vitals(self._live, tuple(m.id for m in self._probes), before.score, before.delta),
            Vitals(self._health.count_live(), recalled, after.score, after.delta),
        )

    def _is_recalled(self, memory: Memory, among: int) -> bool:
        return any(hit.id == memory.id for hit in self._search.similar(memory.summary, among))

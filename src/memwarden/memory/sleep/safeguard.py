"""A cycle must lose nothing and must not lower health. A BLOCK rolls its transaction back."""

from collections.abc import Collection, Sequence

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.memory.beliefs.disputes import unresolved
from memwarden.memory.recall.search import similar
from memwarden.memory.sleep.health import count_live, measure
from memwarden.store.models import Memory

_PROBES = 16
_FOUND_AMONG = 10


class Safeguard:
    """Made before a cycle changes anything, and checked after."""

    def __init__(self, call: Call, touched: Sequence[str], gained: int) -> None:
        self._call = call
        self._live = count_live(call) + gained
        self._disputes = unresolved(call)
        ids = list(dict.fromkeys(touched))
        sample = call.read.memories(ids[:: len(ids) // _PROBES + 1])
        self._probes = [memory for memory in sample if self._is_recalled(memory, _FOUND_AMONG)]

    def check(self, found: Collection[str]) -> None:
        """`found` are the conflicts that the cycle only brought to light."""
        if count_live(self._call) < self._live:
            raise _rolled_back("it would have retired a live memory")
        for memory in self._probes:
            if not self._is_recalled(memory, 2 * _FOUND_AMONG):
                raise _rolled_back(f"recall would no longer have found {memory.id}")
        # Both are measured on today's store, so that only the disputes differ.
        before = measure(self._call, self._disputes)
        left = [dispute for dispute in unresolved(self._call) if dispute.conflict.id not in found]
        after = measure(self._call, left)
        if after.score < before.score or after.delta > before.delta:
            raise _rolled_back(f"health would have fallen from {before.score} to {after.score}")

    def _is_recalled(self, memory: Memory, among: int) -> bool:
        return any(hit.id == memory.id for hit in similar(self._call, memory.summary, among))


def _rolled_back(why: str) -> Blocked:
    return Blocked(
        Code.WRONG_STATE,
        f"The sleep cycle was rolled back, because {why}. Nothing was changed.",
        "Run `memwarden sleep --dry-run` to see what it planned.",
    )

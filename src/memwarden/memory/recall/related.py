"""Add what belongs beside the hits: linked memories, and the other sides of conflicts."""

from collections.abc import Sequence
from dataclasses import dataclass

from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.records import is_guess, stated_at
from memwarden.memory.beliefs.truth import Beliefs
from memwarden.memory.recall.graph import follow
from memwarden.memory.recall.search import Hit, Search
from memwarden.memory.standing import Standing, Standings
from memwarden.store.models import Memory
from memwarden.store.search import Scope

_SEEDS = 5


@dataclass
class Related:
    read: Reader
    now: str
    standings: Standings
    beliefs: Beliefs
    search: Search

    def around(self, hits: list[Hit], scope: Scope, limit: int, hops: int) -> list[Memory]:
        memories = [hit.memory for hit in hits]
        if hops:
            reached = self._reached(hits, scope, hops)
            # Direct hits come first, but leave up to half the places to what they lead to.
            memories = memories[: limit - min(len(reached), limit // 2)] + reached
        if not scope.past:
            memories = self.with_rivals(memories[:limit])
        wanted = (m for m in memories if not scope.types or m.type in scope.types)
        return self.search.without_repeats(wanted)[:limit]

    def with_rivals(self, hits: Sequence[Memory]) -> list[Memory]:
        """Each hit beside its rivals: the best backed first, guesses last, else the latest."""
        beliefs = self.beliefs.of(hit.id for hit in hits)
        if not any(belief.rivals for belief in beliefs.values()):
            return list(hits)

        def weight(memory: Memory) -> tuple[int, str, int]:
            # A stale fact has lost the evidence that would put it before a later word.
            rank = self.standings.of(memory)
            backed = -1 if is_guess(memory) else rank if rank >= Standing.CITED else 0
            return backed, stated_at(memory, beliefs[memory.id]), memory.seq

        def rivals_of(memory: Memory) -> list[Memory]:
            rivals = [
                m
                for m in self.read.memories(beliefs[memory.id].rivals)
                if self.standings.is_served(m)
            ]
            beliefs.update(self.beliefs.of(m.id for m in rivals if m.id not in beliefs))
            return sorted(rivals, key=weight, reverse=True)[:_RIVALS_ADDED]

        ordered: dict[str, Memory] = {}
        for hit in hits:
            if hit.id in ordered:
                continue
            group, leader = {hit.id: hit}, hit
            # "Moved from B to C" contradicts only B, yet it is also the latest word on A.
            for _ in range(_MOST_STEPS):
                group |= {rival.id: rival for rival in rivals_of(leader)}
                previous, leader = leader, max(group.values(), key=weight)
                if leader.id == previous.id:
                    break
            for memory in sorted(group.values(), key=weight, reverse=True):
                ordered.setdefault(memory.id, memory)
        return list(ordered.values())

    def _reached(self, hits: list[Hit], scope: Scope, hops: int) -> list[Memory]:
        direct = {hit.memory.id for hit in hits}
        seeds = {hit.memory.id: hit.score for hit in hits[:_SEEDS]}
        found = (
            m
            for m, _ in follow(self.read, self.now, self.search, seeds, hops)
            if m.id not in direct and scope.holds(m)
        )
        return [memory for memory in found if scope.past or self.standings.is_served(memory)]


_RIVALS_ADDED = 3
_MOST_STEPS = 4

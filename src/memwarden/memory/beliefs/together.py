"""Keep the sides of a conflict next to each other in a recall."""

from collections.abc import Sequence

from memwarden.call import Call
from memwarden.memory.beliefs.records import beliefs_for, is_guess, stated_at
from memwarden.memory.keys import is_served
from memwarden.memory.standing import Standing, standing
from memwarden.store.models import Memory

_RIVALS_ADDED = 3
_MOST_STEPS = 4


def with_rivals(call: Call, hits: Sequence[Memory]) -> list[Memory]:
    """Each hit beside its rivals: the best backed first, guesses last, else the latest."""
    beliefs = beliefs_for(call, (hit.id for hit in hits))
    if not any(belief.rivals for belief in beliefs.values()):
        return list(hits)

    def weight(memory: Memory) -> tuple[int, str, int]:
        # A stale fact has lost the evidence that would put it before a later word.
        rank = standing(call, memory)
        backed = -1 if is_guess(memory) else rank if rank >= Standing.CITED else 0
        return backed, stated_at(memory, beliefs[memory.id]), memory.seq

    def rivals_of(memory: Memory) -> list[Memory]:
        rivals = [m for m in call.read.memories(beliefs[memory.id].rivals) if is_served(call, m)]
        beliefs.update(beliefs_for(call, (m.id for m in rivals if m.id not in beliefs)))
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

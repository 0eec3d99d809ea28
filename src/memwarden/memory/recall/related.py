"""Add what belongs beside the hits: linked memories, and the other sides of conflicts."""

from memwarden.call import Call
from memwarden.memory.beliefs.graph import follow
from memwarden.memory.beliefs.together import with_rivals
from memwarden.memory.keys import is_served
from memwarden.memory.recall.repeats import without_repeats
from memwarden.memory.recall.search import Hit
from memwarden.store.models import Memory
from memwarden.store.search_rows import Scope

_SEEDS = 5


def with_related(call: Call, hits: list[Hit], scope: Scope, limit: int, hops: int) -> list[Memory]:
    memories = [hit.memory for hit in hits]
    if hops:
        reached = _reached(call, hits, scope, hops)
        # Direct hits come first, but leave up to half the places to what they lead to.
        memories = memories[: limit - min(len(reached), limit // 2)] + reached
    if not scope.past:
        memories = with_rivals(call, memories[:limit])
    wanted = (m for m in memories if not scope.types or m.type in scope.types)
    return without_repeats(call, wanted)[:limit]


def _reached(call: Call, hits: list[Hit], scope: Scope, hops: int) -> list[Memory]:
    direct = {hit.memory.id for hit in hits}
    seeds = {hit.memory.id: hit.score for hit in hits[:_SEEDS]}
    found = (m for m, _ in follow(call, seeds, hops) if m.id not in direct and scope.holds(m))
    return [memory for memory in found if scope.past or is_served(call, memory)]

"""Add what belongs beside the hits: linked memories, and the other side of a conflict."""

from memwarden.call import Call
from memwarden.memory.recall.search import Hit
from memwarden.store.models import Memory
from memwarden.store.search_rows import Scope


def with_related(
    call: Call, hits: list[Hit], scope: Scope, limit: int, hops: int
) -> list[list[Memory]]:
    return [[hit.memory] for hit in hits]

"""Find the memories nearest to a text."""

from memwarden.call import Call
from memwarden.store import search
from memwarden.store.models import Memory
from memwarden.text.words import terms


def matching(call: Call, text: str, limit: int) -> list[Memory]:
    """In any state, best first."""
    hits = search.match(call.read.connection, terms(text)[:64], limit)
    return call.read.memories_by_seq(seq for seq, _ in hits)


def similar(call: Call, text: str, limit: int) -> list[Memory]:
    """Live memories, best first."""
    return [memory for memory in matching(call, text, 3 * limit) if memory.is_live(call.at)][:limit]

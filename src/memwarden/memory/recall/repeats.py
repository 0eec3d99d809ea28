"""Memories that say the same take one place in a recall."""

from collections.abc import Hashable, Iterable

from memwarden.call import Call
from memwarden.memory.beliefs.records import is_summary
from memwarden.memory.standing import standing
from memwarden.store.models import Memory

EPISODIC_TYPES = ("observation", "note", "claim")


def saying(memory: Memory) -> Hashable:
    """Equal for repeats. Who said it and when, in a conversation, is part of what was said."""
    # Sleep's summary of exact repeats is their sentence after "Noted 12 times on DATE: ".
    sentence = memory.summary.partition(": ")[2] if is_summary(memory) else memory.summary
    kind = None if memory.type in EPISODIC_TYPES else memory.type
    told = (memory.attributes.get("speaker"), memory.attributes.get("occurred_at"))
    words = " ".join(sentence.split()).rstrip(".")
    return kind, words[:1].lower() + words[1:], memory.detail, memory.key, told


def better(call: Call, first: Memory, repeat: Memory) -> Memory:
    """The one that stands for both: the better backed, and an original before its summary."""
    return max(first, repeat, key=lambda memory: (standing(call, memory), not is_summary(memory)))


def without_repeats(call: Call, memories: Iterable[Memory]) -> list[Memory]:
    kept: dict[Hashable, Memory] = {}
    for memory in memories:
        kept[saying(memory)] = better(call, kept.get(saying(memory), memory), memory)
    return list(kept.values())

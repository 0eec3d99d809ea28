"""Review source: decisions and constraints that an agent wrote."""

from collections.abc import Iterator

from memwarden.call import Apply, Call
from memwarden.memory import rules
from memwarden.memory.present import present
from memwarden.tools.registry import ReviewItem, review_source


def _pending(call: Call) -> Iterator[ReviewItem]:
    for memory in rules.awaiting_approval(call):
        detail = f"Written by {memory.author} on {memory.created_at[:10]}.\n{memory.detail or ''}"
        yield ReviewItem(memory.id, memory.type, memory.summary, detail.strip(), "confirm it")


def _settle(call: Call, item_id: str, approved: bool) -> Apply | None:
    if not item_id.startswith("m_"):
        return None
    return lambda change: {"memory": present(call, rules.settle(call, change, item_id, approved))}


review_source(_pending, _settle)

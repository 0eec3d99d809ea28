"""For review: an agent's decisions and constraints, and memories that disagree."""

from collections.abc import Iterator

from memwarden.call import Apply, Call
from memwarden.memory import rules
from memwarden.memory.beliefs.disputes import Dispute, rule_on, unresolved
from memwarden.memory.beliefs.records import Conflict, belief_in, stated_at
from memwarden.memory.present import present
from memwarden.memory.standing import standing
from memwarden.text.display import shorten
from memwarden.tools.handler import ReviewItem


def pending_rules(call: Call) -> Iterator[ReviewItem]:
    for memory in rules.awaiting_approval(call):
        detail = f"Written by {memory.author} on {memory.created_at[:10]}.\n{memory.detail or ''}"
        yield ReviewItem(memory.id, memory.type, memory.summary, detail.strip(), "confirm it")


def settle_rule(call: Call, item_id: str, approved: bool) -> Apply | None:
    if not item_id.startswith("m_"):
        return None
    return lambda change: {"memory": present(call, rules.settle(call, change, item_id, approved))}


def _item(call: Call, dispute: Dispute) -> ReviewItem:
    lines = [
        f"{m.id} ({standing(call, m).word}, {m.author}, "
        f"{stated_at(m, belief_in(call.read, m.id))[:10]}): {m.summary}"
        for m in dispute.memories
    ]
    lines += [
        f"Attacked by {attack.author} on {attack.at[:10]}: {attack.note or attack.other or ''}"
        for attack in dispute.attacks
    ]
    first, last = dispute.memories[0], dispute.memories[-1]
    title = " / ".join(shorten(memory.summary, 80) for memory in dispute.memories)
    if dispute.attacks:
        effect = f"retract {first.id} (reject: dismiss the attacks)"
    else:
        effect = f"let {last.id} supersede {first.id} (reject: keep both)"
    return ReviewItem(dispute.conflict.id, "conflict", title, "\n".join(lines), effect)


def pending_conflicts(call: Call) -> Iterator[ReviewItem]:
    return (_item(call, dispute) for dispute in unresolved(call))


def settle_conflict(call: Call, item_id: str, approved: bool) -> Apply | None:
    if not item_id.startswith("c_") or call.read.record(Conflict, item_id) is None:
        return None
    return lambda change: rule_on(call, change, item_id, approved)

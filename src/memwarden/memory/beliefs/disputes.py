"""The conflicts that are still unresolved, and the operator's ruling on one."""

from dataclasses import dataclass, replace

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.ledger.change import Change
from memwarden.memory.beliefs.conflicts import set_stage
from memwarden.memory.beliefs.records import (
    CLOSED,
    OPEN,
    Conflict,
    Reason,
    belief_in,
    beliefs_in,
    stated_at,
)
from memwarden.memory.beliefs.revision import retract_memory, withdraw
from memwarden.memory.beliefs.truth import Reasoner
from memwarden.store.models import Json, Memory


@dataclass(frozen=True)
class Dispute:
    conflict: Conflict
    memories: list[Memory]
    """Two that disagree, the later word last; or one that was attacked."""
    attacks: list[Reason]


def unresolved(call: Call) -> list[Dispute]:
    """A conflict is over once either side is retired, or its attacks no longer count."""
    conflicts = call.read.records(Conflict, OPEN)
    ids = {memory_id for conflict in conflicts for memory_id in conflict.memories}
    live = {m.id: m for m in call.read.memories(ids) if m.is_live(call.at)}
    beliefs, reasoner = beliefs_in(call.read, live), Reasoner(call)
    disputes = []
    for conflict in conflicts:
        sides = [live[i] for i in conflict.memories if i in live]
        sides.sort(key=lambda memory: (stated_at(memory, beliefs[memory.id]), memory.seq))
        if len(sides) == 2:
            disputes.append(Dispute(conflict, sides, []))
        elif len(conflict.memories) == len(sides) == 1:
            attacks = reasoner.attacks(sides[0], beliefs[sides[0].id])
            disputes += [Dispute(conflict, sides, attacks)] if attacks else []
    return disputes


def rule_on(call: Call, change: Change, conflict_id: str, upheld: bool) -> Json:
    """Upheld, the challenge wins: the later word supersedes, or the attacked memory goes."""
    dispute = next((d for d in unresolved(call) if d.conflict.id == conflict_id), None)
    if dispute is None:
        raise Blocked(Code.WRONG_STATE, f"{conflict_id} is already settled.")
    first, last = dispute.memories[0], dispute.memories[-1]
    if dispute.attacks and upheld:
        return {"retracted": [retract_memory(call, change, first).id]}
    if dispute.attacks:
        against = [r for r in belief_in(change, first.id).reasons if r.stance == "attack"]
        withdraw(call, change, first, [r.id for r in against if not r.retracted_at])
        return {"kept": [first.id]}
    if not upheld:
        set_stage(change, dispute.conflict, CLOSED)
        return {"kept": [first.id, last.id]}
    set_stage(change, dispute.conflict, None)
    change.put(replace(first, state="superseded", retired_at=call.at, superseded_by=last.id))
    replaces = [first.id, *last.attributes.get("replaces", [])]
    change.put(replace(last, attributes=last.attributes | {"replaces": replaces}))
    return {"superseded": [first.id], "kept": [last.id]}

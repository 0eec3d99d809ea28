"""An agent's decisions and constraints, which wait for the operator's word."""

from collections.abc import Iterator
from dataclasses import replace

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.ledger.change import Change
from memwarden.memory.standing import RULE_TYPES
from memwarden.store import tables
from memwarden.store.models import Memory


def awaiting_approval(call: Call) -> Iterator[Memory]:
    columns = tables.memories.c
    waiting = (columns.type.in_(RULE_TYPES), columns.confirmed == 0, columns.state == "live")
    return (memory for memory in call.read.scan(*waiting) if memory.is_live(call.at))


def settle(call: Call, change: Change, memory_id: str, approved: bool) -> Memory:
    """Confirm any live memory, or retract it."""
    memory = change.require_memory(memory_id)
    if memory.state != "live":
        raise Blocked(Code.WRONG_STATE, f"{memory.id} is {memory.state}.")
    if approved:
        return change.put(replace(memory, confirmed=True))
    return change.put(replace(memory, state="retracted", retired_at=call.at))

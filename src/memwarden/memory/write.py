"""Store a memory, and retire what it replaces."""

from collections.abc import Sequence
from dataclasses import replace

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.ledger.change import Change
from memwarden.memory.standing import standing
from memwarden.store.models import Memory


def replaced_by(call: Call, new: Memory, supersedes: str | None) -> list[Memory]:
    """The live memories that `new` would retire. Refuses if one outranks it."""
    older = [m for m in call.read.versions(new.key) if m.state == "live"] if new.key else []
    if supersedes is not None:
        named = call.read.require_memory(supersedes)
        if named.state != "live":
            raise Blocked(Code.WRONG_STATE, f"{named.id} is already {named.state}.")
        older += [named] if named not in older else []
    for old in older:
        theirs, ours = standing(call, old), standing(call, new)
        if theirs > ours:
            reason = (
                f"{old.id} is {theirs.word}, and a write that is {ours.word} cannot replace it."
            )
            call.gate.refuse(Code.OUTRANKED, reason)
    return older


def store(call: Call, change: Change, new: Memory, older: Sequence[Memory] = ()) -> Memory:
    for old in older:
        change.put(replace(old, state="superseded", retired_at=call.at, superseded_by=new.id))
    if older:
        attributes = new.attributes | {"replaces": [old.id for old in older]}
        new = replace(new, key=new.key or older[0].key, attributes=attributes)
    return change.put(new)

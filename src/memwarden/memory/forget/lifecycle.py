"""The reversible steps: release, restore, pin and unpin. Each runs in the write transaction."""

from collections.abc import Iterable
from dataclasses import replace

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code, Mode, Needs, Role
from memwarden.ledger.change import Change
from memwarden.ledger.entries import MEMORY, target
from memwarden.reading.prose import terms
from memwarden.store import erasure
from memwarden.store.models import Memory

REMAINDER = "remainder"
"""The attribute of a retired compound memory that names what was left of it."""
HIDDEN = "hidden"
"""The attribute of a restored memory that lists each [from, until] when it was not served."""


def release(call: Call, change: Change, memory: Memory, rest: str = "") -> Memory:
    """Hide it. `rest` is the clauses of it that stay."""
    if memory.state != "live":
        raise Blocked(Code.WRONG_STATE, f"{memory.id} is already {memory.state}.")
    _leave_to_operator(call, memory, "hide")
    if memory.type == "fact":
        call.require(Needs(Mode.STRICT))
    memory = keep_remainder(call, change, memory, rest)
    return change.put(replace(memory, state="released", retired_at=call.at))


def restore(call: Call, change: Change, memory: Memory) -> Memory:
    """Serve a released, retracted, superseded or expired memory again."""
    if memory.is_live(call.at):
        raise Blocked(Code.WRONG_STATE, f"{memory.id} is not hidden.")
    _leave_to_operator(call, memory, "restore")
    _check_restorable(call, change, memory)
    attributes = dict(memory.attributes)
    for left in change.memories(filter(None, [attributes.pop(REMAINDER, None)])):
        if left.state == "live" and (memory.confirmed or not (left.confirmed or left.proofs)):
            retired = replace(left, state="superseded", retired_at=call.at, superseded_by=memory.id)
            change.put(retired)
    since = memory.retired_at or memory.expires_at
    attributes[HIDDEN] = [*attributes.get(HIDDEN, []), [since, call.at]]
    expiry = memory.expires_at if (memory.expires_at or "") > call.at else None
    live = replace(memory, state="live", retired_at=None, superseded_by=None, expires_at=expiry)
    return change.put(replace(live, attributes=attributes))


def pin(call: Call, change: Change, memory: Memory) -> Memory:
    """Exempt it from decay and expiry."""
    if not memory.is_live(call.at):
        reason = f"{memory.id} is {'expired' if memory.state == 'live' else memory.state}."
        raise Blocked(Code.WRONG_STATE, reason, "Restore it first, with memory_revise.")
    if memory.expires_at:
        _leave_to_operator(call, memory, "keep past its expiry")
    return change.put(replace(memory, pinned=True))


def unpin(call: Call, change: Change, memory: Memory) -> Memory:
    if memory.expires_at:
        _leave_to_operator(call, memory, "let expire")
        if memory.type == "fact":
            call.require(Needs(Mode.STRICT))
    return change.put(replace(memory, pinned=False))


def keep_remainder(call: Call, change: Change, memory: Memory, rest: str) -> Memory:
    """Store `rest` as a memory of its own, and return `memory` pointing at it, not yet stored.

    Evidence was checked against the whole sentence, so what is left of a fact is a claim.
    """
    if not rest:
        return memory
    dropped = set(terms(memory.summary)) - set(terms(rest))
    left = Memory(
        type="claim" if memory.type == "fact" and not memory.confirmed else memory.type,
        summary=rest,
        detail=memory.detail if dropped.isdisjoint(terms(memory.detail or "")) else None,
        key=memory.key,
        source=memory.source,
        author=memory.author,
        thread=memory.thread,
        created_at=call.at,
        confirmed=memory.confirmed,
        pinned=memory.pinned,
        expires_at=memory.expires_at,
        derived_from=[memory.id],
    )
    change.put(left)
    return replace(memory, attributes=memory.attributes | {REMAINDER: left.id})


def remainders(change: Change, retired: Iterable[Memory]) -> list[Memory]:
    return change.memories(m.attributes[REMAINDER] for m in retired if REMAINDER in m.attributes)


def _check_restorable(call: Call, change: Change, memory: Memory) -> None:
    changed_by = erasure.last_changed_by(change.connection, target(MEMORY, memory.id))
    if memory.state != "live" and changed_by == Role.OPERATOR and not call.caller.is_operator:
        reason = f"{memory.id} was {memory.state} by the operator, and only they may restore it."
        call.gate.refuse(Code.OPERATOR_ONLY, reason)
    for other in change.versions(memory.key) if memory.key else []:
        ours = other.id == memory.attributes.get(REMAINDER) and not (
            other.proofs or other.confirmed
        )
        if other.is_live(call.at) and not ours:
            reason = f"{other.id} now holds the key of {memory.id}."
            raise Blocked(Code.WRONG_STATE, reason, "Write it again under that key instead.")


def _leave_to_operator(call: Call, memory: Memory, verb: str) -> None:
    if memory.confirmed and not call.caller.is_operator:
        reason = f"{memory.id} is confirmed, and only the operator may {verb} such a memory."
        call.gate.refuse(Code.OPERATOR_ONLY, reason)

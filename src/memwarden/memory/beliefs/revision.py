"""Support, attack and retract, and settle a conflict by keeping both."""

from dataclasses import replace

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code, Mode, Needs
from memwarden.enforcement.failures import InvalidArguments, LimitExceeded, NotFound
from memwarden.ledger.change import Change
from memwarden.memory.beliefs.conflicts import set_stage
from memwarden.memory.beliefs.records import (
    CLOSED,
    OPEN,
    Belief,
    Conflict,
    Reason,
    Stance,
    belief_in,
    conflict_id,
)
from memwarden.memory.beliefs.truth import reasons_for, word_id
from memwarden.memory.standing import Standing, standing
from memwarden.store.models import Memory
from memwarden.text.canonical import new_id
from memwarden.text.display import shorten

_USUAL_WEIGHT = 0.8
_USUAL_RELIABILITY = 0.8
_MOST_REASONS = 100


def new_reason(
    call: Call,
    stance: Stance,
    *,
    weight: float | None = None,
    reliability: float | None = None,
    note: str | None = None,
    other: str | None = None,
) -> Reason:
    return Reason(
        id=new_id("e"),
        stance=stance,
        weight=_USUAL_WEIGHT if weight is None else weight,
        reliability=_USUAL_RELIABILITY if reliability is None else reliability,
        author=call.caller.label,
        at=call.at,
        note=note,
        other=other,
    )


def add_reason(call: Call, change: Change, memory: Memory, reason: Reason) -> None:
    require_live(call, memory)
    if reason.other is not None:
        _cite(call, change, memory, reason.other)
    belief = belief_in(change, memory.id)
    kept = belief.reasons
    if len(kept) >= _MOST_REASONS:
        kept = [known for known in kept if not known.retracted_at]
    if len(kept) >= _MOST_REASONS:
        raise LimitExceeded(
            f"{memory.id} already has {_MOST_REASONS} pieces of evidence.",
            "Retract some of them by id, or supersede the memory.",
        )
    _save(call, change, belief.model_copy(update={"reasons": [*kept, reason]}))


def retract_reasons(call: Call, change: Change, memory: Memory, named: str) -> list[str]:
    """Retract the evidence with this id, or all that cites the memory with this id."""
    belief = belief_in(change, memory.id)
    chosen = [r for r in reasons_for(memory, belief) if named in (r.id, r.other)]
    if not chosen:
        reason = f"{memory.id} has no evidence {shorten(named, 60)!r}."
        raise NotFound(reason, "Use an evidence id from memory_explain.")
    if all(reason.retracted_at for reason in chosen):
        raise Blocked(Code.WRONG_STATE, f"{named} is already retracted.")
    if any(r.author.startswith("operator") for r in chosen) and not call.caller.is_operator:
        call.gate.refuse(Code.OPERATOR_ONLY, f"{named} is the operator's word.")
    ids = [reason.id for reason in chosen if not reason.retracted_at]
    withdraw(call, change, memory, ids)
    return ids


def withdraw(call: Call, change: Change, memory: Memory, reason_ids: list[str]) -> None:
    belief = belief_in(change, memory.id)
    reasons = [
        reason.model_copy(update={"retracted_at": call.at}) if reason.id in reason_ids else reason
        for reason in belief.reasons
    ]
    word = call.at if word_id(memory) in reason_ids else belief.word_retracted_at
    _save(call, change, belief.model_copy(update={"reasons": reasons, "word_retracted_at": word}))


def retract_memory(call: Call, change: Change, memory: Memory) -> Memory:
    """It is held to be false: it leaves recall, and can be restored."""
    require_live(call, memory)
    if not call.caller.is_operator:
        rank = standing(call, memory)
        if rank is Standing.CONFIRMED:
            call.gate.refuse(Code.OPERATOR_ONLY, f"{memory.id} is confirmed by the operator.")
        elif rank is Standing.VERIFIED:
            reason = f"{memory.id} is verified: its evidence holds now, whatever is said of it."
            call.gate.refuse(Code.OUTRANKED, reason)
        elif memory.type == "fact":
            call.require(Needs(Mode.STRICT))  # as for releasing one
    return change.put(replace(memory, state="retracted", retired_at=call.at))


def keep_both(call: Call, change: Change, memory: Memory, other: str | None) -> list[str]:
    """Close its conflict with `other`, or all of them. They are never raised again."""
    require_live(call, memory)
    if other == memory.id:
        raise InvalidArguments("`other` must be the other memory of the two.")
    others = (
        [change.require_memory(other).id] if other else list(belief_in(change, memory.id).rivals)
    )
    if not others:
        raise Blocked(Code.WRONG_STATE, f"{memory.id} conflicts with no memory.")
    for other_id in others:
        name = conflict_id(memory.id, other_id)
        unraised = Conflict(id=name, memories=[other_id, memory.id], why="", at=call.at)
        set_stage(change, change.record(Conflict, name) or unraised, CLOSED)
    return others


def require_live(call: Call, memory: Memory) -> None:
    if not memory.is_live(call.at):
        state = "expired" if memory.state == "live" else memory.state
        raise Blocked(Code.WRONG_STATE, f"{memory.id} is {state}.")


def _cite(call: Call, change: Change, memory: Memory, other_id: str) -> None:
    if other_id == memory.id:
        raise InvalidArguments("A memory cannot be evidence about itself.")
    require_live(call, change.require_memory(other_id))
    cited = belief_in(change, other_id)
    if memory.id not in cited.cited_by:
        change.put(cited.model_copy(update={"cited_by": [*cited.cited_by, memory.id]}))


def _save(call: Call, change: Change, belief: Belief) -> None:
    """An attacked memory has an open conflict of its own, by which review finds it."""
    change.put(belief)
    attacked = any(r.stance == "attack" and not r.retracted_at for r in belief.reasons)
    known = change.record(Conflict, conflict_id(belief.id))
    if attacked and known is None:
        name, why = conflict_id(belief.id), "it was attacked"
        change.put(Conflict(id=name, scope=OPEN, memories=[belief.id], why=why, at=call.at))
    elif known is not None and not attacked:
        change.delete(known)

"""Store a memory, and retire what it replaces."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.ledger.change import Change
from memwarden.memory.beliefs.records import beliefs_in
from memwarden.memory.forget import finding
from memwarden.memory.forget.entries import Found
from memwarden.memory.forget.lifecycle import keep_remainder
from memwarden.memory.keys import CORRECTED
from memwarden.memory.standing import Standing, standing
from memwarden.store.models import Memory

_MEMORY_ID = re.compile(r"m_[0-9A-Za-z_]+")


def resolve(call: Call, supersedes: str | None, summary: str) -> tuple[str | None, Found | None]:
    """The id that `supersedes` names, itself or as a key; else what it describes. May be slow."""
    if supersedes is None:
        return None, None
    if keyed := [m for m in call.read.versions(supersedes) if m.state == "live"]:
        return keyed[0].id, None
    if _MEMORY_ID.fullmatch(supersedes):
        return supersedes, None
    return None, finding.replaced(call, supersedes, summary)


def replaced_by(
    call: Call, new: Memory, named: str | None, described: Iterable[str] = ()
) -> list[Memory]:
    """The live memories that `new` would retire. Refuses if one outranks it."""
    older = [m for m in call.read.versions(new.key) if m.state == "live"] if new.key else []
    if named is not None:
        older.append(call.read.require_memory(named))
        if older[-1].state != "live":
            raise Blocked(Code.WRONG_STATE, f"{named} is already {older[-1].state}.")
    older += [memory for memory in call.read.memories(described) if memory.state == "live"]
    older += _restated(call, new, older)
    older = list({memory.id: memory for memory in older}.values())
    for old in older:
        theirs, ours = standing(call, old), standing(call, new)
        if theirs > ours:
            reason = (
                f"{old.id} is {theirs.word}, and a write that is {ours.word} cannot replace it."
            )
            call.gate.refuse(Code.OUTRANKED, reason)
    return older


def _restated(call: Call, new: Memory, older: Sequence[Memory]) -> list[Memory]:
    """Writing the winner of a conflict again, to replace the loser, leaves one copy of it."""
    rivals = (i for b in beliefs_in(call.read, (m.id for m in older)).values() for i in b.rivals)
    return [
        rival
        for rival in (call.read.memories(rivals) if older else [])
        if (rival.state, rival.type, rival.summary) == ("live", new.type, new.summary)
        and standing(call, rival) <= standing(call, new)
        and rival.detail in (None, new.detail)
    ]


def store(
    call: Call,
    change: Change,
    new: Memory,
    older: Sequence[Memory] = (),
    rests: Mapping[str, str] | None = None,
) -> Memory:
    """`rests` gives, by id, the clauses of an older memory that are not replaced."""
    key = new.key
    for old in older:
        # A key holds one live memory, so writing under it replaces every clause.
        rest = "" if new.key and old.key == new.key else (rests or {}).get(old.id, "")
        old = keep_remainder(call, change, old, rest)
        if standing(call, old) is Standing.CITED:
            old = replace(old, attributes=old.attributes | {CORRECTED: True})
        change.put(replace(old, state="superseded", retired_at=call.at, superseded_by=new.id))
        key = key or (None if rest else old.key)
    if older:
        attributes = new.attributes | {"replaces": [old.id for old in older]}
        new = replace(new, key=key, attributes=attributes)
    return change.put(new)

"""A memory is stored, replaced, hidden and restored. The handlers have asked the rules first."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from memwarden.enforcement import Role
from memwarden.enforcement.memory import Standing
from memwarden.ledger.change import Change
from memwarden.ledger.entries import MEMORY, target
from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.records import beliefs_in
from memwarden.memory.standing import CORRECTED, Standings
from memwarden.reading.prose import terms
from memwarden.store import rows
from memwarden.store.models import Memory

REMAINDER = "remainder"
"""The attribute of a retired compound memory that names what was left of it."""

HIDDEN = "hidden"
"""The attribute of a restored memory that lists each [from, until] when it was not served."""


def live_under(read: Reader, key: str | None) -> list[Memory]:
    return [memory for memory in read.versions(key) if memory.state == "live"] if key else []


def replaced_by(
    read: Reader, standings: Standings, new: Memory, named: Sequence[Memory]
) -> list[Memory]:
    """The live memories that `new` would retire: under its key, or `named` by its writer."""
    older = live_under(read, new.key) + [memory for memory in named if memory.state == "live"]
    if not older:
        return []
    # Writing the winner of a conflict again, to replace the loser, leaves one copy of it.
    rivals = (i for b in beliefs_in(read, (m.id for m in older)).values() for i in b.rivals)
    older += [
        rival
        for rival in read.memories(rivals)
        if (rival.state, rival.type, rival.summary) == ("live", new.type, new.summary)
        and standings.of(rival) <= standings.of(new)
        and rival.detail in (None, new.detail)
    ]
    return list({memory.id: memory for memory in older}.values())


def store(
    change: Change,
    standings: Standings,
    new: Memory,
    older: Sequence[Memory],
    now: str,
    rests: Mapping[str, str] | None = None,
) -> Memory:
    """`rests` gives, by id, the clauses of an older memory that are not replaced."""
    key = new.key
    for old in older:
        # A key holds one live memory, so writing under it replaces every clause.
        rest = "" if new.key and old.key == new.key else (rests or {}).get(old.id, "")
        old = keep_remainder(change, old, rest, now)
        if standings.of(old) is Standing.CITED:
            old = replace(old, attributes=old.attributes | {CORRECTED: True})
        change.put(superseded(old, new.id, now))
        key = key or (None if rest else old.key)
    if older:
        attributes = new.attributes | {"replaces": [old.id for old in older]}
        new = replace(new, key=key, attributes=attributes)
    return change.put(new)


def superseded(memory: Memory, by: str, now: str) -> Memory:
    return replace(memory, state="superseded", retired_at=now, superseded_by=by)


def release(change: Change, memory: Memory, now: str, rest: str = "") -> Memory:
    """Hide it. `rest` is the clauses of it that stay."""
    memory = keep_remainder(change, memory, rest, now)
    return change.put(replace(memory, state="released", retired_at=now))


def retract(change: Change, memory: Memory, now: str) -> Memory:
    """It is held to be false: it leaves recall, and can be restored."""
    return change.put(replace(memory, state="retracted", retired_at=now))


def restore(change: Change, memory: Memory, now: str) -> Memory:
    """Serve a released, retracted, superseded or expired memory again."""
    attributes = dict(memory.attributes)
    for left in change.memories(filter(None, [attributes.pop(REMAINDER, None)])):
        if left.state == "live" and (memory.confirmed or not (left.confirmed or left.proofs)):
            change.put(superseded(left, memory.id, now))
    since = memory.retired_at or memory.expires_at
    attributes[HIDDEN] = [*attributes.get(HIDDEN, []), [since, now]]
    expiry = memory.expires_at if (memory.expires_at or "") > now else None
    live = replace(memory, state="live", retired_at=None, superseded_by=None, expires_at=expiry)
    return change.put(replace(live, attributes=attributes))


def key_holder(read: Reader, memory: Memory, now: str) -> str | None:
    """The memory that has taken its key since. Its own remainder, if unproved, gives way."""
    remainder = memory.attributes.get(REMAINDER)
    for other in read.versions(memory.key) if memory.key else []:
        if other.is_live(now) and (other.id != remainder or other.proofs or other.confirmed):
            return other.id
    return None


def changed_by_operator(read: Reader, memory: Memory) -> bool:
    return rows.last_changed_by(read.connection, target(MEMORY, memory.id)) == Role.OPERATOR


def keep_remainder(change: Change, memory: Memory, rest: str, now: str) -> Memory:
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
        created_at=now,
        confirmed=memory.confirmed,
        pinned=memory.pinned,
        expires_at=memory.expires_at,
        derived_from=[memory.id],
    )
    change.put(left)
    return replace(memory, attributes=memory.attributes | {REMAINDER: left.id})


def remainders(change: Change, retired: Iterable[Memory]) -> list[Memory]:
    return change.memories(m.attributes[REMAINDER] for m in retired if REMAINDER in m.attributes)

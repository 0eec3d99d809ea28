"""Raise and settle conflicts. A conflict is a question: it changes no memory's status."""

from collections.abc import Iterable, Sequence

from memwarden.call import Call
from memwarden.ledger.change import Change
from memwarden.memory.beliefs.detect.contradiction import between_sentences, contradiction
from memwarden.memory.beliefs.detect.shortlist import close_sentences
from memwarden.memory.beliefs.records import (
    CLOSED,
    DATED,
    OPEN,
    Conflict,
    Stage,
    belief_in,
    conflict_id,
    is_summary,
)
from memwarden.memory.recall.search import similar
from memwarden.store.models import Json, Memory

CANDIDATES = 10
_PAIRS_A_WRITE = 6
_MOST_A_WRITE = 5


class Detector:
    """A service, so that the benchmark can show what recall is like without it."""

    def find(self, call: Call, text: str) -> list[Memory]:
        return conflicting(text, similar(call, text, CANDIDATES))


def find_conflicts(call: Call, text: str) -> list[Memory]:
    """Live memories that seem to contradict `text`. Call it before the transaction."""
    return call.shared(Detector).find(call, text)


def conflicting(
    text: str, candidates: Iterable[Memory], pairs: int = _PAIRS_A_WRITE
) -> list[Memory]:
    """Parses only the closest `pairs` of sentences, which bounds what a write spends here."""
    close = [
        (pair, memory)
        for memory in candidates
        if not is_summary(memory)
        for pair in close_sentences(memory.summary, text)
    ]
    close.sort(key=lambda found: (found[0].closeness, found[1].seq), reverse=True)
    found = {m.id: m for pair, m in close[:pairs] if between_sentences(pair.older, pair.newer)}
    return sorted(found.values(), key=lambda memory: -memory.seq)[:_MOST_A_WRITE]


def record_conflicts(
    call: Call, change: Change, memory: Memory, others: Sequence[Memory]
) -> list[Json]:
    """Open a conflict with each of `others` that is still live, and describe them.

    Call it after superseding. For a repeat, pass the stored memory: it becomes the later word.
    """
    rivals = [
        other
        for other in change.memories(other.id for other in others)
        if other.is_live(call.at)
        and not one_fact(other, memory)
        and _open_conflict(call, change, other, memory)
    ]
    if any(other.seq > memory.seq for other in rivals):
        change.put(belief_in(change, memory.id).model_copy(update={"restated_at": call.at}))
    return [mention(other) for other in rivals]


def one_fact(one: Memory, other: Memory) -> bool:
    """The same memory, one and what was made from it, or a keyed fact on two branches."""
    related = one.id in (other.id, *other.derived_from) or other.id in one.derived_from
    return related or bool(one.key and one.key == other.key and one.proofs and other.proofs)


def _open_conflict(call: Call, change: Change, older: Memory, newer: Memory) -> bool:
    """False if the two were already found to be compatible."""
    known = change.record(Conflict, conflict_id(older.id, newer.id))
    if known is None:
        conflict = Conflict(
            id=conflict_id(older.id, newer.id),
            memories=[older.id, newer.id],
            why=contradiction(older.summary, newer.summary) or "",
            at=call.at,
        )
        set_stage(change, conflict, OPEN)
    return known is None or known.scope != CLOSED


def set_stage(change: Change, conflict: Conflict, stage: Stage | None) -> None:
    """None takes the conflict back, as if it had never been raised."""
    if stage is None:
        change.delete(conflict)
    else:
        change.put(conflict.model_copy(update={"scope": stage}))
    for memory in change.memories(conflict.memories):
        belief = belief_in(change, memory.id)
        rivals = {i: s for i, s in belief.rivals.items() if i not in conflict.memories}
        if stage in (OPEN, DATED):
            rivals |= {i: stage for i in conflict.memories if i != memory.id}
        if rivals != belief.rivals:
            change.put(belief.model_copy(update={"rivals": rivals}))


def mention(memory: Memory) -> Json:
    return {"id": memory.id, "summary": memory.summary, "created_at": memory.created_at[:19] + "Z"}

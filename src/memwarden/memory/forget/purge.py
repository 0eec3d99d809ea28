"""Erase for good, or leave the request for the operator."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from pydantic import ValidationError

from memwarden.enforcement import memory as rules
from memwarden.ledger.change import Change
from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.records import Belief, Conflict, erase_beliefs
from memwarden.memory.forget import finding
from memwarden.memory.forget.entries import Found
from memwarden.memory.forget.finding import Finder
from memwarden.memory.forget.reach import Reach, find_reach
from memwarden.memory.forget.traces import ERASED
from memwarden.memory.ingest.storing import PendingText
from memwarden.memory.standing import Standings
from memwarden.store import rows, search
from memwarden.store.models import TOPIC, Record, read_payload
from memwarden.store.rows import RecordRow
from memwarden.text.canonical import new_id


class PurgeRequest(Record):
    """An agent's purge that waits for the operator. It is deleted when they settle it."""

    kind: ClassVar[str] = "purge_request"

    ids: list[str]
    about: str | None
    asked_by: str


@dataclass
class Purge:
    ids: list[str]
    about: str | None
    reach: Reach
    seen: int
    """The last ledger entry when `reach` was worked out."""
    candidates: dict[str, str] = field(default_factory=dict)


def plan(read: Reader, ids: list[str], about: str | None, finder: Finder | None = None) -> Purge:
    """A `finder` may use the model and the judge, so it is not for use in a transaction."""
    seen = read.chain.tip(read.connection).entry
    stored = list(rows.all_memories(read.connection))
    found = finding.to_purge(about, stored) if about else Found()
    certain = set(found.certain)
    if about and finder:
        finder.widen_purge(about, found, stored)
    ids = [*ids, *(found.certain.keys() - certain)]
    reach = find_reach(read, stored, {*ids, *certain}, about)
    doubts = dict.fromkeys(reach.copies, "it says the same") | found.candidates
    gone = set(reach.ids)
    return Purge(ids, about, reach, seen, {i: why for i, why in doubts.items() if i not in gone})


def brought_up_to_date(change: Change, purge: Purge) -> Purge:
    """Calls that came in since it was planned may have quoted what it erases."""
    if change.entry == purge.seen + 1:
        return purge
    return replace(plan(change, purge.ids, purge.about), candidates=purge.candidates)


def protected(read: Reader, standings: Standings, reach: Reach) -> list[str]:
    """What in it is the operator's to erase."""
    sealed = standings.by_id(read.memories(reach.ids))
    # Tasks, runs and approvals carry authority, which an agent must not edit by way of a purge.
    free = (Belief.kind, Conflict.kind, PendingText.kind, PurgeRequest.kind)
    quoting = ((r.kind, r.id) for r in reach.records if r.kind not in free and _quotes(r, reach))
    return rules.operators_to_erase(
        {i: sealed.get(i) for i in reach.ids}, reach.violations, quoting
    )


def request_for(read: Reader, purge: Purge, asked_by: str) -> PurgeRequest:
    """The one that already waits, or a new one that is not yet stored."""
    same = (r for r in read.records(PurgeRequest) if (r.ids, r.about) == (purge.ids, purge.about))
    new = PurgeRequest(id=new_id("p"), ids=purge.ids, about=purge.about, asked_by=asked_by)
    return next(same, new)


def erase(change: Change, reach: Reach) -> None:
    erase_beliefs(change, reach.ids, reach.traces.held_by)
    for row in reach.records:
        _clean_record(change, row, reach)
    for memory in change.memories(reach.described):
        attributes = {k: v for k, v in memory.attributes.items() if k != TOPIC}
        search.unindex(change.connection, memory.seq)
        search.index(change.connection, change.put(replace(memory, attributes=attributes)))
    for memory in reach.memories:
        change.delete(memory)
    change.erase_payloads(reach.payloads)
    search.compact(change.connection)


def _quotes(row: RecordRow, reach: Reach) -> bool:
    texts = finding.strings(read_payload(row.body))
    return any(reach.traces.held_by(text, loosely=False) for text in texts)


def _clean_record(change: Change, row: RecordRow, reach: Reach) -> None:
    """A record about an erased memory goes with it. Any other only loses the quoting texts."""
    model = next((kind for kind in _record_kinds(Record) if kind.kind == row.kind), None)
    record = change.record(model, row.id) if model else None
    gone = set(reach.ids)
    if isinstance(record, PurgeRequest):
        if not (set(record.ids) - gone or (record.about and not _quotes(row, reach))):
            change.delete(record)
        elif _quotes(row, reach):
            change.put(record.model_copy(update={"about": None}))
        return
    if record is None or not gone.isdisjoint((row.id, row.scope)):
        change.delete_record(row.kind, row.id)
        return
    if not _quotes(row, reach):
        return
    body = _redacted(
        record.model_dump(mode="json"), lambda t: reach.traces.held_by(t, loosely=False)
    )
    with suppress(ValidationError):  # the match was one of the record's own fixed words
        change.put(type(record).model_validate(body | {"id": record.id}))


def _redacted(value: Any, quotes: Callable[[str], bool]) -> Any:
    if isinstance(value, dict):
        return {name: _redacted(item, quotes) for name, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item, quotes) for item in value]
    return ERASED if isinstance(value, str) and quotes(value) else value


def _record_kinds(base: type[Record]) -> Iterator[type[Record]]:
    for model in base.__subclasses__():
        if hasattr(model, "kind"):
            yield model
        yield from _record_kinds(model)

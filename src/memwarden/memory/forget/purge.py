"""Erase for good, or leave the request for the operator."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from pydantic import ValidationError

from memwarden.call import Call
from memwarden.enforcement import Code
from memwarden.ledger import receipts
from memwarden.ledger.change import Change
from memwarden.ledger.entries import read_payload
from memwarden.memory.beliefs.erasure import erase_beliefs
from memwarden.memory.beliefs.records import Belief, Conflict
from memwarden.memory.forget import finding, scrubbing
from memwarden.memory.forget.entries import Found
from memwarden.memory.forget.reach import Reach, find_reach
from memwarden.memory.forget.traces import ERASED
from memwarden.memory.ingest.pending import Pending
from memwarden.memory.standing import Standing, standing
from memwarden.store import erasure, search
from memwarden.store.erasure import RecordRow
from memwarden.store.models import TOPIC, Json, Record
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


def plan(call: Call, ids: list[str], about: str | None, *, widely: bool = False) -> Purge:
    """`widely` may use the model and the judge, so it is not for use in a transaction."""
    seen = call.site.chain.tip(call.read.connection).entry
    stored = list(erasure.all_memories(call.read.connection))
    found = finding.to_purge(about, stored) if about else Found()
    certain = set(found.certain)
    if about and widely:
        finding.widen_purge(call, about, found, stored)
    ids = [*ids, *(found.certain.keys() - certain)]
    reach = find_reach(call, stored, {*ids, *certain}, about)
    doubts = dict.fromkeys(reach.copies, "it says the same") | found.candidates
    gone = set(reach.ids)
    return Purge(ids, about, reach, seen, {i: why for i, why in doubts.items() if i not in gone})


def objections(call: Call, reach: Reach) -> list[str]:
    """What in it is the operator's to erase."""
    sealed = {memory.id: memory for memory in call.read.memories(reach.ids)}
    found = [f"the altered row {i}" for i in reach.ids if i not in sealed]
    for memory in sealed.values():
        if (rank := standing(call, memory)) >= Standing.VERIFIED:
            found.append(f"the {rank.word} memory {memory.id}")
    found += [f"the VIOLATION in entry {entry}" for entry in reach.violations]
    # Tasks, runs and approvals carry authority, which an agent must not edit by way of a purge.
    free = (Belief.kind, Conflict.kind, Pending.kind, PurgeRequest.kind)
    quoting = (row for row in reach.records if row.kind not in free and _quotes(row, reach))
    return found + [f"the {row.kind} record {row.id}" for row in quoting]


def carry_out(call: Call, change: Change, purge: Purge) -> Json:
    if change.entry != purge.seen + 1:  # other calls came in between, and may have quoted it
        purge = replace(plan(call, purge.ids, purge.about), candidates=purge.candidates)
    reach = purge.reach
    if not call.caller.is_operator and (reasons := objections(call, reach)):
        _leave_for_review(call, purge, reasons)
    if reach:
        _erase(change, reach)
        scrubbing.schedule(call.site, change)
        keys, store_id = call.site.keys, call.site.store.id
        change.after_commit(lambda e: {"receipt": receipts.issue(keys, store_id, e).model_dump()})
        change.after_commit(lambda entry: scrubbing.report(call.site))
    candidates = finding.describe_candidates(call, purge.candidates)
    return {"forgotten": reach.ids, "candidates": candidates, "receipt": None}


def _leave_for_review(call: Call, purge: Purge, reasons: list[str]) -> None:
    waiting = call.read.records(PurgeRequest)
    request = next((r for r in waiting if (r.ids, r.about) == (purge.ids, purge.about)), None)
    request = request or PurgeRequest(
        id=new_id("p"), ids=purge.ids, about=purge.about, asked_by=call.caller.label
    )
    if Code.NEEDS_REVIEW not in call.gate.waived:
        call.pending.keep(request)
        call.pending.refusal_fields["review"] = request.id
    more = f" and {len(reasons) - 3} more" if len(reasons) > 3 else ""
    reason = f"This purge reaches {', '.join(reasons[:3])}{more}, so it waits as {request.id}."
    call.gate.refuse(Code.NEEDS_REVIEW, f"{reason} Nothing was erased.")


def _erase(change: Change, reach: Reach) -> None:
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

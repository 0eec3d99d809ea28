"""memory_forget, the purges that wait for review, and the chore that finishes a held-up one."""

import json
from collections.abc import Iterator

from memwarden.enforcement import Blocked
from memwarden.enforcement import memory as rules
from memwarden.enforcement.failures import InvalidArguments
from memwarden.ledger import receipts
from memwarden.ledger.change import Change
from memwarden.memory import lifecycle
from memwarden.memory.forget import finding, purge, scrubbing
from memwarden.memory.forget.entries import Found
from memwarden.memory.forget.purge import PurgeRequest
from memwarden.memory.forget.traces import ERASED
from memwarden.memory.present import render_doubts, render_kept
from memwarden.memory.standing import as_target
from memwarden.store import rows
from memwarden.store.models import Json
from memwarden.text.display import counted, shorten
from memwarden.tools.call import Apply, Call
from memwarden.tools.contract import ForgetArguments
from memwarden.tools.handler import (
    Host,
    ReviewItem,
    answer,
)


def render(fields: Json) -> str:
    ids, receipt = ", ".join(fields["forgotten"]), fields["receipt"]
    if receipt:
        payloads = counted(len(receipt["payloads"]), "ledger payload")
        erased = f"Erased {ids or 'no memory'}, and {payloads}."
        lines = [erased, f"Receipt: {json.dumps(receipt)}"]
    elif ids:
        lines = [f"Released {ids}. To undo it, call memory_revise with action restore."]
    else:
        lines = ["Nothing matched for certain, so nothing was changed."]
    doubts = render_doubts(fields, "These were left alone. To forget one, call again with its id:")
    return "\n".join([*lines, *render_kept(fields), *doubts])


def memory_forget(call: Call, args: ForgetArguments) -> Apply:
    if args.how == "release":
        return _release(call, _to_release(call, args))
    planned = _plan_purge(call, args)
    return lambda change: _erase(call, change, planned)


def forget_preview(call: Call, args: ForgetArguments) -> Apply:
    if args.how == "release":
        found, payloads = _to_release(call, args), 0
        memories, doubts, rests = call.read.memories(found.certain), found.candidates, found.certain
    else:
        planned = _plan_purge(call, args)
        memories, doubts, rests = planned.reach.memories, planned.candidates, {}
        payloads = len(planned.reach.payloads)
    shown = [
        {"id": m.id, "state": m.state, "summary": m.summary, "keeps": rests.get(m.id, "")}
        for m in memories
    ]
    candidates = finding.describe_candidates(call.read, doubts)
    return answer({"memories": shown, "payloads": payloads, "candidates": candidates})


def _require_a_target(args: ForgetArguments) -> None:
    if not args.ids and not args.about:
        raise InvalidArguments("Say what to forget, with `ids` or `about`.")


def _to_release(call: Call, args: ForgetArguments) -> Found:
    _require_a_target(args)
    found = call.finder.to_release(args.about) if args.about else Found()
    for memory_id in args.ids:
        found.certain[call.read.require_memory(memory_id).id] = ""
        found.candidates.pop(memory_id, None)
    return found


def _release(call: Call, found: Found) -> Apply:
    def apply(change: Change) -> Json:
        memories = change.memories(found.certain)
        for memory in memories:
            call.gate.enforce(rules.releasing(as_target(memory, call.at), call.rights))
        released = [lifecycle.release(change, m, call.at, found.certain[m.id]) for m in memories]
        candidates = finding.describe_candidates(call.read, found.candidates)
        fields = {"forgotten": [m.id for m in released], "candidates": candidates, "receipt": None}
        kept = [call.presenter.show(memory) for memory in lifecycle.remainders(change, released)]
        return fields | ({"kept": kept} if kept else {})

    return apply


def _plan_purge(call: Call, args: ForgetArguments) -> purge.Purge:
    # The request names what is to go, so its own entry never holds it.
    call.pending.note(arguments={"how": args.how, "about": args.about and ERASED})
    call.gate.enforce(rules.asking_to_purge(call.rights))
    _require_a_target(args)
    for memory_id in args.ids:
        if not rows.memory_exists(call.read.connection, memory_id):
            call.read.require_memory(memory_id)
    planned = purge.plan(call.read, args.ids, args.about, call.finder)
    if not call.caller.is_operator:
        purge.protected(call.read, call.standings, planned.reach)  # before the store is locked
    return planned


def _erase(call: Call, change: Change, planned: purge.Purge) -> Json:
    planned = purge.brought_up_to_date(change, planned)
    if not call.caller.is_operator:
        _leave_for_review_if_protected(call, planned)
    if planned.reach:
        purge.erase(change, planned.reach)
        call.scrubbing.schedule(change.entry)
        keys, store_id = call.site.keys, call.site.store.id
        change.after_commit(lambda e: {"receipt": receipts.issue(keys, store_id, e).model_dump()})
        change.after_commit(lambda entry: call.scrubbing.report())
    candidates = finding.describe_candidates(change, planned.candidates)
    return {"forgotten": planned.reach.ids, "candidates": candidates, "receipt": None}


def _leave_for_review_if_protected(call: Call, planned: purge.Purge) -> None:
    if protected := purge.protected(call.read, call.standings, planned.reach):
        request = purge.request_for(call.read, planned, call.caller.label)
        try:
            call.gate.enforce(rules.purging(protected, request.id))
        except Blocked:
            call.pending.keep(request)
            call.pending.refusal_fields["review"] = request.id
            raise


def pending_purges(call: Call) -> Iterator[ReviewItem]:
    for request in call.read.records(PurgeRequest):
        reach = purge.plan(call.read, request.ids, request.about).reach
        payloads = counted(len(reach.payloads), "ledger payload")
        lines = [f"Asked by {request.asked_by}. It reaches {payloads}."]
        lines += [f"{memory.id}: {shorten(memory.summary)}" for memory in reach.memories]
        protected = purge.protected(call.read, call.standings, reach)
        lines += [f"Yours to decide: {what}." for what in protected]
        title = f"Purge {request.about or ', '.join(request.ids)}"
        yield ReviewItem(request.id, "purge", title, "\n".join(lines), "erase all this for good")


def settle_purge(call: Call, item_id: str, approved: bool) -> Apply | None:
    request = call.read.record(PurgeRequest, item_id) if item_id.startswith("p_") else None
    if request is None:
        return None
    planned = purge.plan(call.read, request.ids, request.about) if approved else None

    def apply(change: Change) -> Json:
        fields = _erase(call, change, planned) if planned else {}
        change.delete(request)
        return fields

    return apply


def purge_status(call: Call) -> Json:
    return {"purge_pending": scrubbing.HELD_UP} if call.scrubbing.pending() else {}


def finish_purges(host: Host) -> None:
    with host.reading() as call:
        call.scrubbing.finish(patience=0.1)

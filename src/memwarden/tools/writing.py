"""memory_write, memory_promote and memory_revise."""

import json
from dataclasses import replace
from datetime import timedelta
from functools import partial

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code
from memwarden.enforcement.failures import InvalidArguments
from memwarden.evidence.citation_tracing import trace
from memwarden.evidence.proof import COMMAND_TYPES, gather
from memwarden.ledger.change import Change
from memwarden.memory import write
from memwarden.memory.beliefs import contest, revision
from memwarden.memory.beliefs.conflicts import find_conflicts, record_conflicts
from memwarden.memory.facts import establish_fact
from memwarden.memory.forget import lifecycle
from memwarden.memory.forget.finding import describe_candidates
from memwarden.memory.forget.lifecycle import remainders
from memwarden.memory.forget.replaced import topic_of
from memwarden.memory.forget.report import render_doubts, render_kept
from memwarden.memory.present import not_verified, present, render
from memwarden.memory.renew import renewed, require_renewable
from memwarden.memory.standing import RULE_TYPES, freshness, standing
from memwarden.store.models import TOPIC, Json, Memory
from memwarden.tasks.accepted.guard import require_accepted
from memwarden.text.canonical import timestamp
from memwarden.tools.contract import (
    PromoteArguments,
    ReviseArguments,
    WriteArguments,
    pairs,
)


def render_write(fields: Json) -> str:
    lines = [fields["warning"]] if "warning" in fields else []
    lines.append(f"Stored {render(fields['memory'])}")
    lines += contest.render_objection(fields)
    if fields["superseded"]:
        lines.append(f"Superseded: {', '.join(fields['superseded'])}")
    elif "candidates" in fields:
        lines.append("No memory certainly matched `supersedes`, so nothing was retired.")
    lines += render_kept(fields)
    lines += render_doubts(
        fields, "These were left alone. If one is out of date, release it by id:"
    )
    for other in fields["conflicts"]:
        said = json.dumps(other["summary"], ensure_ascii=False)
        lines.append(f"May conflict with [{other['id']}] of {other['created_at'][:10]}: {said}")
    if fields["conflicts"]:
        lines.append("Release the one that is wrong, or call memory_revise with keep_both.")
    return "\n".join(lines)


def _with_evidence(call: Call, new: Memory, evidence: list[tuple[str, str]]) -> tuple[Memory, str]:
    """The memory to store, and what its writer must be told first."""
    if new.type == "fact":
        found = establish_fact(call, new.summary, evidence, accepted=require_accepted)
        if found.proved or new.confirmed:
            return replace(new, proofs=found.proofs), ""
        call.pending.note(cited=True)
        return replace(new, type="claim", proofs=found.proofs), not_verified(found.why_not)
    proofs = gather(call, new.summary, evidence) if evidence else []
    held = {(proof["type"], proof["content"]) for proof in proofs}
    offered = [item for item in evidence if item not in held]
    new = replace(new, proofs=proofs, attributes={"offered": offered} if offered else {})
    return new, " ".join(map(_not_cited, offered))


def _not_cited(item: tuple[str, str]) -> str:
    kind, content = item
    why = "is run only for a fact" if kind in COMMAND_TYPES else "does not hold, or is off topic"
    return f"Not cited: {kind} {json.dumps(content, ensure_ascii=False)} {why}."


def memory_write(call: Call, args: WriteArguments) -> Apply:
    new = Memory(
        type=args.type,
        summary=args.summary,
        detail=args.detail,
        key=args.key,
        source=args.source,
        author=call.caller.label,
        thread=call.session.id,
        created_at=call.at,
        confirmed=call.caller.is_operator,
        expires_at=timestamp(call.now + timedelta(args.ttl_days)) if args.ttl_days else None,
    )
    new, warning = _with_evidence(call, new, pairs(args.evidence))
    named, found = write.resolve(call, args.supersedes, args.summary)
    described = found.certain if found else {}
    if found is not None and args.supersedes and (topic := topic_of(args.supersedes)):
        new = replace(new, attributes=new.attributes | {TOPIC: topic})
    # These two read the files now, before the store is locked.
    write.replaced_by(call, new, named, described)
    standing(call, new)
    others = find_conflicts(call, args.summary)
    objection = contest.objection(call, new)

    def apply(change: Change) -> Json:
        older = write.replaced_by(call, new, named, described)
        stored = write.store(call, change, new, older, described)
        superseded = [old.id for old in older]
        kept = remainders(change, change.memories(superseded)) if described else []
        conflicts = record_conflicts(call, change, stored, others)
        fields: Json = {"warning": warning} if warning else {}
        fields |= contest.record(call, change, stored, objection)
        fields["memory"] = present(call, stored)
        fields |= {"superseded": superseded, "conflicts": conflicts}
        if kept:
            fields["kept"] = [present(call, memory) for memory in kept]
        if found is not None:
            doubts = {i: why for i, why in found.candidates.items() if i not in superseded}
            fields["candidates"] = describe_candidates(call, doubts)
        return fields

    return apply


def _promotable(call: Call, memory_id: str) -> Memory:
    memory = call.read.require_memory(memory_id)
    if memory.state != "live":
        raise Blocked(Code.WRONG_STATE, f"{memory.id} is {memory.state}.", "Write a new fact.")
    if memory.confirmed and not call.caller.is_operator:
        reason = f"{memory.id} is confirmed, which outranks verified."
        call.gate.refuse(Code.OUTRANKED, reason, "Use it as it is: it needs no evidence.")
    if memory.type in RULE_TYPES:
        reason = f"{memory.id} is a {memory.type}: evidence cannot make it binding."
        call.gate.refuse(Code.NEEDS_REVIEW, reason)
    return memory


def _evidence_held(call: Call, memory: Memory) -> list[tuple[str, str]]:
    """What it came with, pointed at where its lines are now."""
    checked = [
        (item["type"], item["content"])
        for proof in memory.proofs
        for item in trace(call, memory.summary, proof).renewed() or [proof]
    ]
    offered = [(kind, content) for kind, content in memory.attributes.get("offered", [])]
    # What a claim was offered with is no part of the proof that made it a fact.
    is_proved = memory.type == "fact" and checked
    return list(dict.fromkeys(checked if is_proved else [*checked, *offered]))


def memory_promote(call: Call, args: PromoteArguments) -> Apply:
    memory = _promotable(call, args.id)
    evidence = pairs(args.evidence) or _evidence_held(call, memory)
    proofs = establish_fact(
        call, memory.summary, evidence, accepted=require_accepted, must_prove=True
    ).proofs
    freshness(call, replace(memory, proofs=proofs))  # reads files before the store is locked

    def apply(change: Change) -> Json:
        current = _promotable(call, args.id)
        confirmed = current.confirmed or (call.caller.is_operator and not proofs)
        promoted = replace(current, type="fact", proofs=proofs, confirmed=confirmed)
        return {"memory": present(call, change.put(promoted))}

    return apply


def render_promotion(fields: Json) -> str:
    return f"Promoted {render(fields['memory'])}"


_LIFECYCLE = {"pin": lifecycle.pin, "unpin": lifecycle.unpin, "restore": lifecycle.restore}
_SAYS = {"evidence": "Recorded as", "retracted": "Retracted", "kept": "Kept beside"}


def render_revision(fields: Json) -> str:
    lines = [fields["warning"]] if "warning" in fields else []
    lines += [render(fields["memory"]), *contest.render_objection(fields)]
    for name, says in _SAYS.items():
        if ids := fields.get(name):
            lines.append(f"{says}: {ids if isinstance(ids, str) else ', '.join(ids)}")
    return "\n".join(lines)


def _revise(call: Call, change: Change, memory: Memory, args: ReviseArguments) -> Json:
    if args.action == "support" or args.action == "attack":
        given = args.model_dump(include={"weight", "reliability", "note", "other"})
        reason = revision.new_reason(call, args.action, **given)
        revision.add_reason(call, change, memory, reason)
        return {"evidence": reason.id}
    if args.action == "keep_both":
        return {"kept": revision.keep_both(call, change, memory, args.other)}
    if args.action == "retract" and args.other:
        return {"retracted": revision.retract_reasons(call, change, memory, args.other)}
    if args.action == "retract":
        return {"retracted": [revision.retract_memory(call, change, memory).id]}
    _LIFECYCLE[args.action](call, change, memory)
    return {}


def _renew(call: Call, memory: Memory) -> Apply:
    require_renewable(call, memory)
    establish = partial(establish_fact, call, memory.summary, accepted=require_accepted)
    new, warning = renewed(call, memory, establish)
    standing(call, new)  # reads the files before the store is locked
    objection = contest.objection(call, new)

    def apply(change: Change) -> Json:
        current = change.require_memory(memory.id)
        require_renewable(call, current)
        if replace(current, pinned=memory.pinned) != memory:
            raise Blocked(Code.WRONG_STATE, f"{memory.id} changed meanwhile.", "Renew it again.")
        stored = change.put(replace(new, pinned=current.pinned))
        fields: Json = {"warning": warning} if warning else {}
        fields |= contest.record(call, change, stored, objection)
        return fields | {"memory": present(call, stored)}

    return apply


def memory_revise(call: Call, args: ReviseArguments) -> Apply:
    if args.other and args.action in (*_LIFECYCLE, "renew"):
        raise InvalidArguments(f"{args.action} takes no `other`.")
    if args.action == "renew":
        return _renew(call, call.read.require_memory(args.id))
    standing(call, call.read.require_memory(args.id))  # rechecks files before the store is locked

    def apply(change: Change) -> Json:
        fields = _revise(call, change, change.require_memory(args.id), args)
        return {"memory": present(call, change.require_memory(args.id))} | fields

    return apply

"""memory_write."""

import json
from dataclasses import replace
from datetime import timedelta

from memwarden.call import Apply, Call
from memwarden.evidence.proof import COMMAND_TYPES, gather
from memwarden.ledger.change import Change
from memwarden.memory import write
from memwarden.memory.beliefs import contest
from memwarden.memory.beliefs.conflicts import find_conflicts, record_conflicts
from memwarden.memory.facts import establish_fact
from memwarden.memory.forget.finding import describe_candidates
from memwarden.memory.forget.lifecycle import remainders
from memwarden.memory.forget.replaced import topic_of
from memwarden.memory.forget.report import render_doubts, render_kept
from memwarden.memory.present import not_verified, present, render
from memwarden.memory.standing import standing
from memwarden.store.models import TOPIC, Json, Memory
from memwarden.tasks.accepted.guard import require_accepted
from memwarden.text.canonical import timestamp
from memwarden.tools.contract import MEMORY_WRITE, WriteArguments, pairs
from memwarden.tools.registry import handles


def _render(fields: Json) -> str:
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
        call.note(cited=True)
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


@handles(MEMORY_WRITE, _render)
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

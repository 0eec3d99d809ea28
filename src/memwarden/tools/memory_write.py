"""memory_write."""

import json
from dataclasses import replace
from datetime import timedelta

from memwarden.call import Apply, Call
from memwarden.ledger.change import Change
from memwarden.memory import write
from memwarden.memory.beliefs.conflicts import find_conflicts, record_conflicts
from memwarden.memory.facts import establish
from memwarden.memory.forget.finding import describe_candidates
from memwarden.memory.forget.lifecycle import remainders
from memwarden.memory.forget.replaced import topic_of
from memwarden.memory.forget.report import render_doubts, render_kept
from memwarden.memory.present import present, render
from memwarden.store.models import TOPIC, Json, Memory
from memwarden.text.canonical import timestamp
from memwarden.tools.contract import MEMORY_WRITE, WriteArguments, pairs
from memwarden.tools.registry import handles


def _render(fields: Json) -> str:
    lines = [f"Stored {render(fields['memory'])}"]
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


@handles(MEMORY_WRITE, _render)
def memory_write(call: Call, args: WriteArguments) -> Apply:
    evidence = pairs(args.evidence)
    is_fact = args.type == "fact"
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
        proofs=establish(call, args.summary, evidence) if is_fact else [],
        expires_at=timestamp(call.now + timedelta(args.ttl_days)) if args.ttl_days else None,
        attributes={"offered": evidence} if evidence and not is_fact else {},
    )
    named, found = write.resolve(call, args.supersedes, args.summary)
    described = found.certain if found else {}
    if found is not None and args.supersedes and (topic := topic_of(args.supersedes)):
        new = replace(new, attributes=new.attributes | {TOPIC: topic})
    write.replaced_by(call, new, named, described)  # rechecks files before the store is locked
    others = find_conflicts(call, args.summary)

    def apply(change: Change) -> Json:
        older = write.replaced_by(call, new, named, described)
        stored = write.store(call, change, new, older, described)
        superseded = [old.id for old in older]
        kept = remainders(change, change.memories(superseded)) if described else []
        conflicts = record_conflicts(call, change, stored, others)
        fields = {"memory": present(call, stored), "superseded": superseded, "conflicts": conflicts}
        if kept:
            fields["kept"] = [present(call, memory) for memory in kept]
        if found is not None:
            doubts = {i: why for i, why in found.candidates.items() if i not in superseded}
            fields["candidates"] = describe_candidates(call, doubts)
        return fields

    return apply

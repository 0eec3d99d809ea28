"""memory_write."""

from datetime import timedelta

from memwarden.call import Apply, Call
from memwarden.ledger.change import Change
from memwarden.memory import write
from memwarden.memory.facts import establish
from memwarden.memory.present import present, render
from memwarden.store.models import Json, Memory
from memwarden.text.canonical import timestamp
from memwarden.tools.contract import MEMORY_WRITE, WriteArguments, pairs
from memwarden.tools.registry import handles


def _render(fields: Json) -> str:
    lines = [f"Stored {render(fields['memory'])}"]
    if fields["superseded"]:
        lines.append(f"Superseded: {', '.join(fields['superseded'])}")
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
    write.replaced_by(call, new, args.supersedes)  # rechecks files before the store is locked

    def apply(change: Change) -> Json:
        older = write.replaced_by(call, new, args.supersedes)
        stored = write.store(call, change, new, older)
        superseded = [old.id for old in older]
        return {"memory": present(call, stored), "superseded": superseded, "conflicts": []}

    return apply

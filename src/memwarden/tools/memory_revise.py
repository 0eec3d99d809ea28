"""memory_revise."""

from dataclasses import replace
from functools import partial

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code
from memwarden.ledger.change import Change
from memwarden.memory.beliefs import contest, revision
from memwarden.memory.facts import establish_fact
from memwarden.memory.forget import lifecycle
from memwarden.memory.present import present, render
from memwarden.memory.renew import renewed, require_renewable
from memwarden.memory.standing import standing
from memwarden.store.models import Json, Memory
from memwarden.tasks.accepted.guard import require_accepted
from memwarden.tools.contract import MEMORY_REVISE, ReviseArguments
from memwarden.tools.registry import handles

_LIFECYCLE = {"pin": lifecycle.pin, "unpin": lifecycle.unpin, "restore": lifecycle.restore}
_SAYS = {"evidence": "Recorded as", "retracted": "Retracted", "kept": "Kept beside"}


def _render(fields: Json) -> str:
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


@handles(MEMORY_REVISE, _render)
def memory_revise(call: Call, args: ReviseArguments) -> Apply:
    if args.other and args.action in (*_LIFECYCLE, "renew"):
        raise Blocked(Code.INVALID_ARGUMENTS, f"{args.action} takes no `other`.")
    if args.action == "renew":
        return _renew(call, call.read.require_memory(args.id))
    standing(call, call.read.require_memory(args.id))  # rechecks files before the store is locked

    def apply(change: Change) -> Json:
        fields = _revise(call, change, change.require_memory(args.id), args)
        return {"memory": present(call, change.require_memory(args.id))} | fields

    return apply

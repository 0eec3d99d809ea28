"""memory_promote."""

from dataclasses import replace

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code
from memwarden.evidence.citation_tracing import trace
from memwarden.ledger.change import Change
from memwarden.memory.facts import establish_fact
from memwarden.memory.present import present, render
from memwarden.memory.standing import RULE_TYPES, freshness
from memwarden.store.models import Json, Memory
from memwarden.tasks.accepted.guard import require_accepted
from memwarden.tools.contract import MEMORY_PROMOTE, PromoteArguments, pairs
from memwarden.tools.registry import handles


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


@handles(MEMORY_PROMOTE, lambda fields: f"Promoted {render(fields['memory'])}")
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

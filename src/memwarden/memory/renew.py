"""Cite a memory's lines as they are now. That it is still true is the caller's word."""

from collections.abc import Callable
from dataclasses import replace

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.evidence.citation_tracing import trace
from memwarden.evidence.named import NAMES
from memwarden.evidence.proof import COMMAND_TYPES, Established, gather
from memwarden.memory.present import not_verified
from memwarden.memory.standing import names_in
from memwarden.store.models import Memory

_WRITE_AGAIN = "Write it again with new evidence and `supersedes`, or release it."


def require_renewable(call: Call, memory: Memory) -> None:
    if not memory.is_live(call.at):
        raise Blocked(Code.WRONG_STATE, f"{memory.id} is not live.", "Restore it first.")
    if memory.confirmed and not call.caller.is_operator:
        reason = f"{memory.id} is confirmed, and only the operator may renew such a memory."
        call.gate.refuse(Code.OPERATOR_ONLY, reason)


def renewed(
    call: Call, memory: Memory, establish: Callable[[list[tuple[str, str]]], Established]
) -> tuple[Memory, str]:
    """The memory to store, and a warning if it was a fact and is no longer proved."""
    if named := names_in(call, memory):
        if named.gone and not call.caller.is_operator:
            raise Blocked(Code.EVIDENCE_FAILED, named.gone, _WRITE_AGAIN)
        memory = replace(memory, attributes=memory.attributes | {NAMES: named.remaining})
    evidence = _evidence_now(call, memory)
    if named and not evidence:
        return memory, ""
    if not evidence:
        raise Blocked(Code.WRONG_STATE, f"{memory.id} cites nothing.", _WRITE_AGAIN)
    if memory.type != "fact" and not any(kind in COMMAND_TYPES for kind, _ in evidence):
        proofs = gather(call, memory.summary, evidence)
        if len(proofs) < len(evidence):
            reason = f"What {memory.id} cites no longer holds, or no longer bears on it."
            raise Blocked(Code.EVIDENCE_FAILED, reason, _WRITE_AGAIN)
        return replace(memory, proofs=proofs), ""
    found = establish(evidence)
    if found.proved or memory.confirmed or memory.type != "fact":
        return replace(memory, proofs=found.proofs), ""
    return replace(memory, type="claim", proofs=found.proofs), not_verified(found.why_not)


def _evidence_now(call: Call, memory: Memory) -> list[tuple[str, str]]:
    """Its evidence, pointed at where the lines are now. Refuses if any of them are gone."""
    evidence = []
    for proof in memory.proofs:
        traced = trace(call, memory.summary, proof)
        if traced.changed and not traced.citations:
            raise Blocked(Code.EVIDENCE_FAILED, traced.changed, _WRITE_AGAIN)
        evidence += [(item["type"], item["content"]) for item in traced.renewed()]
    return list(dict.fromkeys(evidence))

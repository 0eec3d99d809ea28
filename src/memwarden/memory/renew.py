"""Cite a memory's lines as they are now. That it is still true is the caller's word."""

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.evidence.citation_tracing import trace
from memwarden.store.models import Memory

_WRITE_AGAIN = "Write it again with new evidence and `supersedes`, or release it."


def require_renewable(call: Call, memory: Memory) -> None:
    if not memory.is_live(call.at):
        raise Blocked(Code.WRONG_STATE, f"{memory.id} is not live.", "Restore it first.")
    if memory.confirmed and not call.caller.is_operator:
        reason = f"{memory.id} is confirmed, and only the operator may renew such a memory."
        call.gate.refuse(Code.OPERATOR_ONLY, reason)


def evidence_now(call: Call, memory: Memory) -> list[tuple[str, str]]:
    """Its evidence, pointed at where the lines are now. Refuses if any of them are gone."""
    evidence = []
    for proof in memory.proofs:
        traced = trace(call, memory.summary, proof)
        if traced.changed and not traced.citations:
            raise Blocked(Code.EVIDENCE_FAILED, traced.changed, _WRITE_AGAIN)
        evidence += [(item["type"], item["content"]) for item in traced.renewed()]
    return list(dict.fromkeys(evidence))

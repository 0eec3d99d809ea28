"""What a statement needs in order to be stored as a fact."""

from memwarden.call import Call
from memwarden.enforcement import Code
from memwarden.evidence.proof import Established, Items, RequireAccepted, prove
from memwarden.reading.prose import find_hedge


def establish_fact(
    call: Call,
    summary: str,
    evidence: Items,
    *,
    accepted: RequireAccepted | None,
    must_prove: bool = False,
) -> Established:
    """The operator's word needs no proof. Without `accepted`, a command proves nothing."""
    if call.caller.is_operator and not evidence:
        return Established([], proved=True)
    if hedge := find_hedge(summary):
        call.gate.refuse(Code.HEDGED, f"A fact cannot be hedged, and this one says {hedge!r}.")
    if not evidence:
        call.gate.refuse(Code.EVIDENCE_REQUIRED, "A fact needs evidence, and none was given.")
        return Established([], proved=True)
    must_prove = must_prove or call.policy.facts.unproven == "block"
    established = prove(call, summary, evidence, accepted, must_prove=must_prove)
    observed = [{k: v for k, v in p.items() if k != "cited"} for p in established.proofs]
    call.pending.note(observed=observed)
    return established

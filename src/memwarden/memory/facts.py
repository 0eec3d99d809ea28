"""What a statement needs in order to be stored as a fact."""

from collections.abc import Sequence

from memwarden.call import Call
from memwarden.enforcement import Code
from memwarden.evidence.proof import prove
from memwarden.store.models import Json
from memwarden.text.hedges import find_hedge


def establish(call: Call, summary: str, evidence: Sequence[tuple[str, str]]) -> list[Json]:
    """The proofs to keep with it. The operator's word needs none."""
    if call.caller.is_operator and not evidence:
        return []
    if hedge := find_hedge(summary):
        call.gate.refuse(Code.HEDGED, f"A fact cannot be hedged, and this one says {hedge!r}.")
    if not evidence:
        call.gate.refuse(Code.EVIDENCE_REQUIRED, "A fact needs evidence, and none was given.")
        return []
    proofs = prove(call, summary, evidence)
    call.note(observed=proofs)
    return proofs

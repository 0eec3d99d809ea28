"""OLD."""

from memwarden.call import Call
from memwarden.evidence.freshness import Traced
from memwarden.evidence.proof import Proof


def trace(call: Call, claim: str, proof: Proof) -> Traced:  # OLD
    return call.rechecker.trace(claim, proof)

"""Check the evidence given for a claim."""

from collections.abc import Sequence

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.store.models import Json


def prove(call: Call, claim: str, items: Sequence[tuple[str, str]]) -> list[Json]:
    raise Blocked(Code.EVIDENCE_FAILED, "No checker knows this evidence.")

"""Whether a memory's evidence still holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from memwarden.call import Call
from memwarden.store.models import Json


@dataclass(frozen=True)
class Freshness:
    holds: bool
    observed: str
    changed: str | None = None


def recheck(call: Call, claim: str, proofs: Sequence[Json]) -> Freshness:
    return Freshness(False, "", "No checker knows this evidence.")

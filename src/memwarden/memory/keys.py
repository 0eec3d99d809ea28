"""Branches share the store, so which version of a keyed fact is current depends on the tree."""

from memwarden.call import Call
from memwarden.memory.standing import Standing, standing
from memwarden.store.models import Memory

CORRECTED = "corrected"
"""The attribute of a cited memory that was replaced while its lines stood: it misread them."""
_VERSIONS_RECHECKED = 20


def served_version(call: Call, memory: Memory) -> Memory | None:
    """What recall should serve for a search hit: the hit, another version of it, or nothing."""
    if memory.key is None or not memory.proofs:
        return memory if memory.is_live(call.at) else None
    key = memory.key
    current = call.once(("current version", key), lambda: _current(call, key))
    if memory.is_live(call.at) or (current is not None and current.id == memory.id):
        return current
    return None


def is_served(call: Call, memory: Memory) -> bool:
    """For one that is reached by a link: false if another version of it stands in its place."""
    served = served_version(call, memory)
    return served is not None and served.id == memory.id


def _current(call: Call, key: str) -> Memory | None:
    versions = call.read.versions(key)
    live = next((version for version in versions if version.is_live(call.at)), None)
    if live is None or standing(call, live) is not Standing.STALE:
        return live
    earlier = [v for v in versions if v.state == "superseded" and v.proofs and not v.confirmed]
    earlier = [v for v in earlier if CORRECTED not in v.attributes][:_VERSIONS_RECHECKED]
    holding = (v for v in earlier if standing(call, v) >= Standing.CITED)
    return next(holding, live)

"""How far a memory is to be trusted, here and now."""

from enum import IntEnum
from typing import Any

from memwarden.call import Call
from memwarden.evidence.freshness import Freshness, recheck
from memwarden.evidence.named import NAMES, Named, look_up
from memwarden.store.models import Memory

RULE_TYPES = ("decision", "constraint")
"""These bind other agents, so only the operator's approval gives them standing."""


class Standing(IntEnum):
    UNVERIFIED = 0
    STALE = 1
    CITED = 2
    VERIFIED = 3
    CONFIRMED = 4

    @property
    def word(self) -> str:
        return self.name.lower()


def freshness(call: Call, memory: Memory) -> Freshness | None:
    """None for a memory with no checked evidence."""
    if not memory.proofs:
        return None
    is_fact = memory.type == "fact" and not memory.confirmed  # the operator's needs no proof
    key = ("freshness", memory.id, is_fact, repr(memory.proofs))
    return call.once(key, lambda: recheck(call, memory.summary, memory.proofs, is_fact))


def standing(call: Call, memory: Memory) -> Standing:
    if memory.confirmed:
        return Standing.CONFIRMED
    if (fresh := freshness(call, memory)) is None:
        return Standing.UNVERIFIED
    if not fresh.holds:
        return Standing.STALE
    return Standing.VERIFIED if fresh.proved else Standing.CITED


def status(call: Call, memory: Memory) -> str:
    """The word that is served. What protects a memory is its `standing`."""
    named = names_in(call, memory)
    return (Standing.STALE if named and named.gone else standing(call, memory)).word


def names_in(call: Call, memory: Memory) -> Named | None:
    """The paths, scripts and symbols that an imported rule names."""
    return look_up(call, memory.attributes[NAMES]) if NAMES in memory.attributes else None


class Standings:
    def __init__(self, call: Any) -> None:
        self._call = call

    def of(self, memory: Memory) -> Standing:
        return standing(self._call, memory)

    def status(self, memory: Memory) -> str:
        return status(self._call, memory)

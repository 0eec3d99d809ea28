"""From reasons for and against to one of four states, and a confidence that decays."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.records import (
    OPEN,
    Belief,
    Conflict,
    Reason,
    belief_in,
    beliefs_in,
    stated_at,
)
from memwarden.memory.standing import Standing, Standings
from memwarden.store.models import Memory

Truth = Literal["true", "false", "both", "neither"]

HALF_LIFE_DAYS = {
    "fact": 365,
    "decision": 365,
    "constraint": 365,
    "note": 90,
    "preference": 90,
    "claim": 30,
    "observation": 30,
    "plan": 30,
    "forecast": 3,
}
AUTHORS_WORD = 0.6
"""The strength of having been written down, unless ingestion gave it a lower `confidence`."""
_COUNTS_FROM = 0.25
_DOUBT = 0.5
_DEEPEST = 32

_FUTURE = re.compile(r"\b(?:will|won't|going to|expected to)\b", re.I)
_SOON = re.compile(
    r"\b(?:today|tomorrow|tonight|soon|(?:next|this) (?:week|weekend|sprint))\b", re.I
)
_TASTE = re.compile(r"\b(?:prefers?|likes|dislikes|loves|hates|favou?rite)\b", re.I)


@dataclass(frozen=True)
class Verdict:
    state: Truth
    confidence: float


def half_life(memory: Memory) -> int:
    """By type, but a claim may be a forecast, which dates fast, or a taste, which does not."""
    if memory.type == "claim" and _FUTURE.search(memory.summary) and _SOON.search(memory.summary):
        return HALF_LIFE_DAYS["forecast"]
    if memory.type == "claim" and _TASTE.search(memory.summary):
        return HALF_LIFE_DAYS["preference"]
    return HALF_LIFE_DAYS.get(memory.type, HALF_LIFE_DAYS["claim"])


def weigh(supports: list[float], attacks: list[float]) -> Verdict:
    """The strongest reason on each side sets the state, so that weak ones cannot be piled up."""
    states: tuple[tuple[Truth, Truth], ...] = (("neither", "false"), ("true", "both"))
    supported, attacked = (max(side, default=0) >= _COUNTS_FROM for side in (supports, attacks))
    confidence = sum(supports) / (sum(supports) + sum(attacks) + _DOUBT)
    return Verdict(states[supported][attacked], round(confidence, 3))


def word_id(memory: Memory) -> str:
    return "e_" + memory.id.removeprefix("m_")


def reasons_for(memory: Memory, belief: Belief) -> list[Reason]:
    """The author's word, then whatever was added."""
    word = Reason.model_construct(
        id=word_id(memory),
        stance="support",
        weight=min(float(memory.attributes.get("confidence", AUTHORS_WORD)), AUTHORS_WORD),
        reliability=1.0,
        author=memory.author,
        at=belief.restated_at or memory.created_at,
        retracted_at=belief.word_retracted_at,
    )
    return [word, *belief.reasons]


class Reasoner:
    """Judges memories through those that they rest on, with some assumed true or false."""

    def __init__(
        self, read: Reader, now: str, standings: Standings, assume: Mapping[str, bool] | None = None
    ) -> None:
        self._read = read
        self._now = now
        self._standings = standings
        self._assume = assume or {}
        self._verdicts: dict[str, Verdict] = {}
        self._unfounded: set[str] = set()
        self._path: list[str] = []

    def verdict(self, memory: Memory, belief: Belief | None = None) -> Verdict:
        if memory.id in self._assume:
            return Verdict("true", 1.0) if self._assume[memory.id] else Verdict("false", 0.0)
        if memory.state == "retracted":
            return Verdict("false", 0.0)
        if memory.id not in self._verdicts:
            self._path.append(memory.id)
            self._verdicts[memory.id] = self._judge(memory, belief)
            self._path.pop()
        return self._verdicts[memory.id]

    def strength(self, memory: Memory, reason: Reason) -> float:
        """What a reason counts for now."""
        if reason.retracted_at or (reason.other and not self._stands(reason.other)):
            return 0.0
        days = (
            datetime.fromisoformat(self._now) - datetime.fromisoformat(reason.at)
        ).total_seconds() / 86400
        decay = 1.0 if memory.pinned else 0.5 ** (max(days, 0) / half_life(memory))
        return float(reason.weight * reason.reliability * decay)

    def attacks(self, memory: Memory, belief: Belief) -> list[Reason]:
        """Those that still count."""
        against = (reason for reason in belief.reasons if reason.stance == "attack")
        return [reason for reason in against if self.strength(memory, reason) >= _COUNTS_FROM]

    def _judge(self, memory: Memory, belief: Belief | None) -> Verdict:
        if self._standings.of(memory) >= Standing.VERIFIED:
            return Verdict("true", 1.0)
        belief = belief or belief_in(self._read, memory.id)
        reasons = reasons_for(memory, belief)
        if belief.word_retracted_at or self._lost_its_premises(memory, belief):
            self._unfounded.add(memory.id)
            reasons = reasons[1:]
        supports, attacks = (
            [self.strength(memory, reason) for reason in reasons if reason.stance == stance]
            for stance in ("support", "attack")
        )
        return weigh(supports, attacks)

    def _lost_its_premises(self, memory: Memory, belief: Belief) -> bool:
        """What was concluded from other memories falls when the last of them does."""
        cited = [
            reason.other
            for reason in belief.reasons
            if reason.other and reason.stance == "support" and not reason.retracted_at
        ]
        premises = self._read.memories([*cited, *memory.derived_from])
        return bool(premises) and not any(
            self._stands(p.id) if p.id in cited else not self._refuted(p) for p in premises
        )

    def _refuted(self, memory: Memory) -> bool:
        """Mere age is no refutation: `neither` is one only once the author's word is gone."""
        if self._circular(memory.id):
            return False
        state = self.verdict(memory).state
        return state == "false" or (state == "neither" and memory.id in self._unfounded)

    def _stands(self, memory_id: str) -> bool:
        if memory_id in self._assume:
            return self._assume[memory_id]
        memory = self._read.memory(memory_id)
        return memory is not None and memory.is_live(self._now) and not self._refuted(memory)

    def _circular(self, memory_id: str) -> bool:
        """Two memories that attack each other are both contested, not both cleared."""
        return memory_id in self._path or len(self._path) > _DEEPEST


@dataclass(frozen=True)
class Dispute:
    conflict: Conflict
    memories: list[Memory]
    """Two that disagree, the later word last; or one that was attacked."""
    attacks: list[Reason]


class Beliefs:
    """What is said for and against the store's memories."""

    def __init__(self, read: Reader, now: str, standings: Standings) -> None:
        self._read, self._now, self._standings = read, now, standings
        self._known: dict[str, Belief] = {}

    def of(self, memory_ids: Iterable[str]) -> dict[str, Belief]:
        """By id. Outside a transaction each is read only once, and others may come with them."""
        if self._read.change:
            return beliefs_in(self._read, memory_ids)
        self._known |= beliefs_in(self._read, (i for i in memory_ids if i not in self._known))
        return self._known

    def reasoner(self, assume: Mapping[str, bool] | None = None) -> Reasoner:
        return Reasoner(self._read, self._now, self._standings, assume)

    def disputed_ids(self) -> set[str]:
        return {memory.id for dispute in self.unresolved() for memory in dispute.memories}

    def unresolved(self) -> list[Dispute]:
        """A conflict is over once either side is retired, or its attacks no longer count."""
        conflicts = self._read.records(Conflict, OPEN)
        ids = {memory_id for conflict in conflicts for memory_id in conflict.memories}
        live = {m.id: m for m in self._read.memories(ids) if m.is_live(self._now)}
        beliefs, reasoner = beliefs_in(self._read, live), self.reasoner()
        disputes = []
        for conflict in conflicts:
            sides = [live[i] for i in conflict.memories if i in live]
            sides.sort(key=lambda memory: (stated_at(memory, beliefs[memory.id]), memory.seq))
            if len(sides) == 2:
                disputes.append(Dispute(conflict, sides, []))
            elif len(conflict.memories) == len(sides) == 1:
                attacks = reasoner.attacks(sides[0], beliefs[sides[0].id])
                disputes += [Dispute(conflict, sides, attacks)] if attacks else []
        return disputes

"""Give a memory its evidence: when it is written, promoted, renewed or imported."""

import json
from dataclasses import dataclass, replace

from memwarden.enforcement import Blocked, Gate
from memwarden.enforcement import memory as rules
from memwarden.enforcement.evidence import fact
from memwarden.evidence.freshness import Rechecker
from memwarden.evidence.named import NAMES
from memwarden.evidence.proof import COMMAND_TYPES, Established, Evidence, HoldToAccepted, Items
from memwarden.ledger.change import Pending
from memwarden.memory.standing import Standings
from memwarden.reading.prose import find_hedge
from memwarden.store.models import Json, Memory

_PROVABLE = (
    "Only a setting or constant with its literal value, a path that exists, a text that is absent "
    "or a command that passed would be verified."
)


@dataclass
class Proving:
    """It reads files and runs commands, so it is not for use in a transaction."""

    evidence: Evidence
    rechecker: Rechecker
    standings: Standings
    gate: Gate
    pending: Pending
    require_accepted: HoldToAccepted
    is_operator: bool
    block_unproven: bool

    def written(self, new: Memory, evidence: Items) -> tuple[Memory, str]:
        """The memory to store, and what its writer must be told first."""
        if new.type == "fact":
            found = self.establish(new.summary, evidence)
            if found.proved or new.confirmed:
                return replace(new, proofs=found.proofs), ""
            self.pending.note(cited=True)
            return _as_claim(new, found)
        proofs = self.evidence.gather(new.summary, evidence) if evidence else []
        held = {(proof["type"], proof["content"]) for proof in proofs}
        offered = [item for item in evidence if item not in held]
        new = replace(new, proofs=proofs, attributes={"offered": offered} if offered else {})
        return new, " ".join(map(_not_cited, offered))

    def promoted(self, memory: Memory, evidence: Items) -> list[Json]:
        """Its proofs as a fact. With no `evidence`, what it came with is tried."""
        evidence = evidence or self._evidence_held(memory)
        return self.establish(memory.summary, evidence, must_prove=True).proofs

    def renewed(self, memory: Memory) -> tuple[Memory, str]:
        """It cites its lines as they are now. That it is still true is the caller's word."""
        if named := self.standings.names_in(memory):
            if not self.is_operator:
                self.gate.enforce(rules.citing_again(memory.id, gone=named.gone))
            memory = replace(memory, attributes=memory.attributes | {NAMES: named.remaining})
        if not (evidence := self._evidence_now(memory)):
            self.gate.enforce(rules.citing_again(memory.id, cites=bool(named)))
            return memory, ""
        if memory.type != "fact" and not any(kind in COMMAND_TYPES for kind, _ in evidence):
            proofs = self.evidence.gather(memory.summary, evidence)
            self.gate.enforce(rules.citing_again(memory.id, holds=len(proofs) >= len(evidence)))
            return replace(memory, proofs=proofs), ""
        found = self.establish(memory.summary, evidence)
        if found.proved or memory.confirmed or memory.type != "fact":
            return replace(memory, proofs=found.proofs), ""
        return _as_claim(memory, found)

    def imported(self, memory: Memory) -> tuple[Memory, str | None]:
        """A fact is proved again, or becomes a claim, and then this says why.

        Any other memory cites its evidence only if all of it still holds.
        """
        attributes = dict(memory.attributes)
        offered = attributes.pop("offered")
        if memory.type != "fact":
            proofs = self.evidence.gather(memory.summary, offered)
            cited = replace(memory, proofs=proofs, attributes=attributes)
            return cited if len(proofs) == len(offered) else memory, None
        unproved = "fact" if memory.confirmed else "claim"
        try:
            found = self.establish(memory.summary, offered)
        except Blocked as blocked:
            return replace(memory, type=unproved), blocked.refusal.reason
        kind, why_not = ("fact", None) if found.proved else (unproved, found.why_not)
        return replace(memory, type=kind, proofs=found.proofs, attributes=attributes), why_not

    def establish(self, summary: str, evidence: Items, *, must_prove: bool = False) -> Established:
        """Try `summary` as a fact. The operator's word needs no proof."""
        if evidence or not self.is_operator:
            self.gate.enforce(fact(find_hedge(summary), has_evidence=bool(evidence)))
        if not evidence:
            return Established([], proved=True)
        must_prove = must_prove or self.block_unproven
        found = self.evidence.prove(summary, evidence, self.require_accepted, must_prove=must_prove)
        observed = [{k: v for k, v in p.items() if k != "cited"} for p in found.proofs]
        self.pending.note(observed=observed)
        return found

    def _evidence_held(self, memory: Memory) -> list[tuple[str, str]]:
        """What it came with, pointed at where its lines are now."""
        checked = [
            (item["type"], item["content"])
            for proof in memory.proofs
            for item in self.rechecker.trace(memory.summary, proof).renewed() or [proof]
        ]
        offered = [(kind, content) for kind, content in memory.attributes.get("offered", [])]
        # What a claim was offered with is no part of the proof that made it a fact.
        is_proved = memory.type == "fact" and checked
        return list(dict.fromkeys(checked if is_proved else [*checked, *offered]))

    def _evidence_now(self, memory: Memory) -> list[tuple[str, str]]:
        """Its checked evidence, pointed at where the lines are now. Refuses if any are gone."""
        evidence = []
        for proof in memory.proofs:
            traced = self.rechecker.trace(memory.summary, proof)
            if not traced.citations:
                self.gate.enforce(rules.citing_again(memory.id, gone=traced.changed))
            evidence += [(item["type"], item["content"]) for item in traced.renewed()]
        return list(dict.fromkeys(evidence))


def _as_claim(memory: Memory, found: Established) -> tuple[Memory, str]:
    example = "" if "would be verified" in found.why_not else f" {_PROVABLE}"
    warning = f"Not verified: it is stored as a cited claim. {found.why_not}{example}"
    return replace(memory, type="claim", proofs=found.proofs), warning


def _not_cited(item: tuple[str, str]) -> str:
    kind, content = item
    why = "is run only for a fact" if kind in COMMAND_TYPES else "does not hold, or is off topic"
    return f"Not cited: {kind} {json.dumps(content, ensure_ascii=False)} {why}."

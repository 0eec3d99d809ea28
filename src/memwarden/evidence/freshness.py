"""What a memory's evidence shows now, in this tree. Reads files; never runs a command."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from memwarden.call import Call
from memwarden.enforcement import Code
from memwarden.evidence.citation_tracing import Traced, trace
from memwarden.evidence.citations import as_served
from memwarden.evidence.proof import Proof, cited_now, judge_again
from memwarden.text.display import printable
from memwarden.text.secrets import redact


@dataclass(frozen=True)
class Freshness:
    holds: bool
    observed: str
    """What the server sees now; for a stale memory, what it saw when that was written."""
    changed: str | None = None
    proved: bool = False
    citations: list[dict[str, Any]] = field(default_factory=list)


def recheck(call: Call, claim: str, proofs: Sequence[Proof], is_fact: bool) -> Freshness:
    """Only a fact can be proved. It stays so while it is, whatever happens to the lines around."""
    traces = [trace(call, claim, proof) for proof in proofs]
    then = "; ".join(dict.fromkeys(filter(None, (proof.get("observed") for proof in proofs))))
    citations = as_served(cited for traced in traces for cited in traced.citations)
    changes = [traced.changed for traced in traces if traced.changed]
    present = [traced for traced in traces if not traced.unseen]
    as_given = [proof for traced in present for proof in traced.as_given]
    as_lines = [proof for traced in present for proof in traced.as_lines or traced.as_given]
    may_prove = is_fact and all(traced.as_given and not traced.unseen for traced in traces)

    # A pattern may miss lines that were reformatted, and lines may hold more than the pattern did.
    for evidence in [as_given] if as_given == as_lines else [as_given, as_lines]:
        judged = judge_again(call, claim, evidence)
        if may_prove and judged.proved:
            now = _proving(call, claim, evidence) if changes else citations
            return Freshness(True, judged.observed, proved=True, citations=now)

    failure = judged.failure
    # Since release 0.1.0, which kept no citations, a fact is stored only if it is proved.
    if may_prove and not (changes or failure) and any("cited" in proof for proof in proofs):
        changes = ["Its lines are the same, but with the rest of the file they no longer prove it."]
        citations = _proving(call, claim, evidence)
    if changes or failure:
        if (failure.code if failure else Code.EVIDENCE_FAILED) in call.gate.waived:
            return Freshness(True, then, proved=is_fact, citations=citations)
        changed = "\n".join(dict.fromkeys(changes or [failure.reason if failure else ""]))
        return Freshness(False, then, printable(redact(changed)), citations=citations)
    return Freshness(True, _observed(judged.observed, traces), citations=citations)


def _proving(call: Call, claim: str, proofs: Sequence[Proof]) -> list[dict[str, Any]]:
    return as_served(cited for proof in proofs for cited in cited_now(call, claim, proof))


def _observed(seen: str, traces: Sequence[Traced]) -> str:
    unseen = (
        f"{traced.unseen} is outside the sparse checkout, so it was not read again"
        for traced in traces
        if traced.unseen
    )
    return printable("; ".join(dict.fromkeys(filter(None, [seen, *unseen]))))

"""Whether a fact's proofs hold now, in this tree. Reads files; never runs a command."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.evidence.files.checkers import check_file
from memwarden.evidence.files.drift import describe_drift
from memwarden.evidence.files.sources import Cache, Sources, Unproven
from memwarden.evidence.findings import Finding, Hits, Run
from memwarden.evidence.proof import COMMAND_TYPES
from memwarden.evidence.relevance.judge import judge
from memwarden.evidence.tree import tree_digest
from memwarden.text.display import printable
from memwarden.text.secrets import redact

Proofs = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Freshness:
    holds: bool
    observed: str
    """What the server sees now; for a stale fact, what it saw when the fact was verified."""
    changed: str | None = None


def recheck(call: Call, claim: str, proofs: Proofs) -> Freshness:
    sources = Sources(call.project, call.gate, call.shared(Cache))
    then = _join(proof.get("observed", "") for proof in proofs)
    try:
        findings = [_look_again(call, sources, claim, proof) for proof in proofs]
        return Freshness(True, _still_relevant(sources, claim, proofs, findings))
    except Unproven as failure:
        code, reason = failure.code, failure.reason
    except Blocked as blocked:
        code, reason = blocked.refusal.code, blocked.refusal.reason
    if code in call.gate.waived:
        return Freshness(True, then)
    return Freshness(False, then, printable(redact(reason)))


def _look_again(call: Call, sources: Sources, claim: str, proof: Mapping[str, Any]) -> Finding:
    if proof["type"] in COMMAND_TYPES:
        if call.once(tree_digest, partial(tree_digest, call)) != proof["tree"]:
            reason = f"Files have changed since `{proof['content']}` ran."
            raise Unproven(Code.EVIDENCE_FAILED, reason)
        return Run(proof["observed"], proof["content"])
    try:
        return check_file(sources, claim, proof["type"], proof["content"])
    except Unproven as failure:
        if proof["type"] == "grep_hit" and failure.code is Code.EVIDENCE_FAILED:
            failure.reason += describe_drift(sources, proof["content"], proof.get("observed", ""))
        raise


def _still_relevant(sources: Sources, claim: str, proofs: Proofs, findings: list[Finding]) -> str:
    """The rules are applied again only if a line that was relied on reads differently."""
    observed = [_unchanged(proof, finding) for proof, finding in zip(proofs, findings, strict=True)]
    if None not in observed:
        return _join(text or "" for text in observed)
    versions = tuple(hash(f.sightings[0].file_text) for f in findings if isinstance(f, Hits))
    key = ("verdict", claim, repr(proofs), versions, sources.git_state)
    verdict = sources.cache.get(key, partial(judge, claim, findings, widen=False))
    if verdict.objection:
        raise Unproven(Code.EVIDENCE_IRRELEVANT, verdict.objection)
    return _join(support.observed for support in verdict.support)


def _unchanged(proof: Mapping[str, Any], finding: Finding) -> str | None:
    if not isinstance(finding, Hits) or "seen" not in proof:
        return finding.observed
    now = {sighting.fingerprint: sighting.observed for sighting in reversed(finding.sightings)}
    return _join(now[seen] for seen in proof["seen"]) if now.keys() >= set(proof["seen"]) else None


def _join(parts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, parts)))

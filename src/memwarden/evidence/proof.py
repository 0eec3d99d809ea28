"""Turn an agent's evidence into proofs: check each item, then ask the prover what they show."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code, limits, prover
from memwarden.enforcement.failures import LimitExceeded
from memwarden.enforcement.prover.reports import clauses, judge_report
from memwarden.enforcement.prover.seen import Answer, Finding, Run, Verdict
from memwarden.evidence.checkout import note_commit
from memwarden.evidence.citations import Citation
from memwarden.evidence.commands.allow import resolve
from memwarden.evidence.commands.checks import run_check
from memwarden.evidence.files.checkers import check_file
from memwarden.evidence.files.lines import Passage
from memwarden.evidence.files.sources import Cache, Sources, Unproven
from memwarden.evidence.runs import finished_run, planned_run, stored_form, stored_run
from memwarden.evidence.tree import require_git, tree_digest
from memwarden.reading.prose import terms
from memwarden.text.display import printable
from memwarden.text.secrets import redact

COMMAND_TYPES = ("cmd_exit0", "test_pass")
_OUTPUT_CHARS = 1500
_REPORT_REMEDY = "Say only what the evidence shows, add evidence for the rest, or give a task_id."

Items = Sequence[tuple[str, str]]
Proof = dict[str, Any]
"""`type`, `content` and `observed`; `cited` for lines of a file; `tree` and `run` for a command."""
RequireAccepted = Callable[[Call, str], object]
"""Refuses a command that passes only because its tests were changed."""


@dataclass(frozen=True)
class Established:
    proofs: list[Proof]
    proved: bool
    why_not: str = ""
    """Why the sentence is not proved, and what would be."""


@dataclass(frozen=True)
class Judged:
    proved: bool
    observed: str
    failure: Unproven | None = None
    """An item no longer holds, or now contradicts the sentence."""


def prove(
    call: Call, sentence: str, items: Items, accepted: RequireAccepted | None, *, must_prove: bool
) -> Established:
    """Refuses evidence that fails, is unrelated, or contradicts the sentence."""
    proofs, findings = _inspect(call, sentence, items)
    if findings is None:
        return Established(proofs, proved=True)

    def decide(seen: list[Finding]) -> Verdict:
        verdict = prover.judge(sentence, set(terms(sentence)), seen)
        if verdict.answer is not Answer.PROVED and (
            must_prove or verdict.answer is not Answer.UNPROVED
        ):
            call.gate.refuse(Code.EVIDENCE_IRRELEVANT, _explain(verdict, proofs))
            return Verdict(Answer.PROVED)
        return verdict

    verdict = decide(findings)
    if any(isinstance(finding, Run) for finding in findings):
        verdict = decide(_run_commands(call, proofs, findings, accepted))
    proved = verdict.answer is Answer.PROVED
    return Established(proofs, proved, "" if proved else _explain(verdict, proofs))


def prove_report(call: Call, report: str, items: Items) -> tuple[list[Proof], list[str]]:
    """The proofs of a success, and the clauses that are only its author's word. The caller holds
    the commands to the accepted tests."""
    proofs, findings = _inspect(call, report, items)
    by_clause = {clause: set(terms(clause)) for clause, _ in clauses(report)}

    def decide(seen: list[Finding]) -> list[str]:
        found = judge_report(report, by_clause, seen)
        if isinstance(found, Verdict):
            call.gate.refuse(Code.EVIDENCE_IRRELEVANT, _explain(found, proofs), _REPORT_REMEDY)
            return []
        return found

    if findings is None:
        return proofs, []
    decide(findings)
    unchecked = decide(_run_commands(call, proofs, findings, lambda *_: None))
    return [{k: v for k, v in p.items() if k not in ("cited", "run")} for p in proofs], unchecked


def gather(call: Call, sentence: str, items: Items) -> list[Proof]:
    """The file evidence that holds and is on topic. It refuses nothing, and runs nothing."""
    sources, said, proofs = _sources(call), set(terms(sentence)), []
    for kind, content in items[: limits.EVIDENCE_ITEMS]:
        with suppress(Unproven, Blocked):
            finding = check_file(sources, sentence, kind, content)
            if prover.judge(sentence, said, [finding]).answer in (Answer.PROVED, Answer.UNPROVED):
                proofs.append(_proof(kind, content, finding))
    return proofs


def cited_now(call: Call, sentence: str, proof: Mapping[str, Any]) -> list[Citation]:
    """What an item of file evidence points at. Raises Unproven if it does not hold."""
    finding = check_file(_sources(call), sentence, proof["type"], proof["content"])
    return list(finding.cited) if isinstance(finding, Passage) else []


def judge_again(call: Call, sentence: str, proofs: Sequence[Mapping[str, Any]]) -> Judged:
    """Whether stored proofs prove the sentence now, in this tree. Never runs a command."""
    sources = _sources(call)
    try:
        findings = [_look_again(call, sources, sentence, proof) for proof in proofs]
    except Unproven as failure:
        return Judged(False, _observed(p.get("observed", "") for p in proofs), failure)
    except Blocked as blocked:
        unproven = Unproven(blocked.refusal.code, blocked.refusal.reason)
        return Judged(False, _observed(p.get("observed", "") for p in proofs), unproven)
    verdict = prover.judge(sentence, frozenset(), findings)
    observed = _observed(finding.observed for finding in findings)
    if verdict.answer is Answer.CONTRADICTED:
        return Judged(False, observed, Unproven(Code.EVIDENCE_IRRELEVANT, verdict.reason))
    is_waived = Code.EVIDENCE_IRRELEVANT in call.gate.waived
    return Judged(verdict.answer is Answer.PROVED or is_waived, observed)


def _look_again(call: Call, sources: Sources, sentence: str, proof: Mapping[str, Any]) -> Finding:
    if proof["type"] not in COMMAND_TYPES:
        return check_file(sources, sentence, proof["type"], proof["content"])
    if call.once(tree_digest, partial(tree_digest, call)) != proof.get("tree"):
        raise Unproven(Code.EVIDENCE_FAILED, f"Files have changed since `{proof['content']}` ran.")
    return stored_run(proof)


def _sources(call: Call) -> Sources:
    return Sources(call.project, call.gate, call.shared(Cache))


def _inspect(call: Call, sentence: str, items: Items) -> tuple[list[Proof], list[Finding] | None]:
    """Commands are only planned. No findings, if an item fails and its rule is waived."""
    if len(items) > limits.EVIDENCE_ITEMS:
        raise LimitExceeded(f"More than {limits.EVIDENCE_ITEMS} evidence items.")
    note_commit(call)
    sources, proofs = _sources(call), []
    findings: list[Finding] = []
    for kind, content in items:
        try:
            findings.append(_plan_or_check(call, sources, sentence, kind, content))
            proofs.append(_proof(kind, content, findings[-1]))
        except Unproven as failure:
            reason = printable(redact(failure.reason))
            call.gate.refuse(failure.code, reason, failure.remedy)
            proofs.append({"type": kind, "content": content, "observed": reason})
    return proofs, findings if len(findings) == len(proofs) else None


def _plan_or_check(call: Call, sources: Sources, sentence: str, kind: str, content: str) -> Finding:
    if kind in COMMAND_TYPES:
        return planned_run(resolve(call, content), call.project.root, call.policy.checks.default)
    try:
        return check_file(sources, sentence, kind, content)
    except Blocked as blocked:
        if blocked.refusal.code is Code.EVIDENCE_INADMISSIBLE:
            require_git(call)  # to a git that fails, nothing is committed
        raise


def _proof(kind: str, content: str, finding: Finding) -> Proof:
    cited = {"cited": list(finding.cited)} if isinstance(finding, Passage) else {}
    return {"type": kind, "content": content, "observed": finding.observed, **cited}


def _run_commands(
    call: Call, proofs: list[Proof], findings: list[Finding], accepted: RequireAccepted | None
) -> list[Finding]:
    return [
        _run(call, proof, finding, accepted) if isinstance(finding, Run) else finding
        for proof, finding in zip(proofs, findings, strict=True)
    ]


def _run(call: Call, proof: Proof, planned: Run, accepted: RequireAccepted | None) -> Run:
    if accepted:
        accepted(call, proof["content"])
    run = run_check(call, proof["content"], tests=proof["type"] == "test_pass")
    if not run.passed:
        output = run.output.strip()[-_OUTPUT_CHARS:]
        reason = f"{run.reason} Its output ends:\n{output}" if output else run.reason
        call.gate.refuse(Code.EVIDENCE_FAILED, reason, run.remedy)
    finished = finished_run(planned, run, is_accepted=accepted is not None)
    proof |= {"observed": finished.observed, "tree": run.tree, "run": stored_form(finished)}
    return finished if run.passed else planned


def _explain(verdict: Verdict, proofs: list[Proof]) -> str:
    """The example would repeat a value, so there is none beside a secret."""
    is_safe = verdict.provable and "[redacted" not in repr(proofs) + redact(verdict.provable)
    example = f" This would be verified: {verdict.provable}." if is_safe else ""
    return printable(redact(verdict.reason) + example)


def _observed(parts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, parts)))

"""Turn an agent's evidence into proofs: check each item, then ask whether it bears on the claim."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code, limits
from memwarden.evidence.checkout import note_commit
from memwarden.evidence.commands.allow import Command, resolve
from memwarden.evidence.commands.checks import CheckRun, run_check
from memwarden.evidence.commands.runners import recognise
from memwarden.evidence.files.checkers import check_file
from memwarden.evidence.files.sources import Cache, Sources, Unproven
from memwarden.evidence.findings import Finding, Run
from memwarden.evidence.relevance.judge import Verdict, judge
from memwarden.text.display import printable
from memwarden.text.secrets import redact

COMMAND_TYPES = ("cmd_exit0", "test_pass")
_OUTPUT_CHARS = 1500
_REPORT_REMEDY = "Say only what the evidence shows, add evidence for the rest, or give a task_id."

Proof = dict[str, Any]
"""`type`, `content` and `observed`; `seen` for the lines that were relied on; `tree` for a run."""


def prove(call: Call, claim: str, items: Sequence[tuple[str, str]]) -> list[Proof]:
    """Every clause of a fact must be shown."""
    return _prove(call, claim, items, is_report=False)[0]


def prove_report(
    call: Call, report: str, items: Sequence[tuple[str, str]]
) -> tuple[list[Proof], list[str]]:
    """The proofs of a success, and the clauses that are only an account of the work."""
    return _prove(call, report, items, is_report=True)


def _prove(
    call: Call, claim: str, items: Sequence[tuple[str, str]], is_report: bool
) -> tuple[list[Proof], list[str]]:
    """Refuses through the gate. Files come first, so no command runs for a claim that must fail."""
    _admit(call, items)
    note_commit(call)
    proofs: list[Proof] = [{"type": kind, "content": content} for kind, content in items]
    sources = Sources(call.project, call.gate, call.shared(Cache))
    findings = [_inspect(call, sources, claim, proof) for proof in proofs]
    verdict = _require_relevance(call, claim, findings, is_report)
    for at, (proof, planned) in enumerate(zip(proofs, findings, strict=True)):
        if isinstance(planned, Run):
            findings[at] = _run(call, proof, planned)
    if any(isinstance(finding, Run) for finding in findings):
        verdict = _require_relevance(call, claim, findings, is_report)
    for at, proof in enumerate(proofs):
        relied_on = {
            s.sighting.fingerprint: s.observed
            for s in verdict.support
            if s.item == at and s.sighting
        }
        if relied_on:
            proof |= {"observed": "; ".join(relied_on.values()), "seen": list(relied_on)}
    return proofs, list(verdict.unchecked)


def _admit(call: Call, items: Sequence[tuple[str, str]]) -> None:
    if len(items) > limits.EVIDENCE_ITEMS:
        raise Blocked(Code.LIMIT_EXCEEDED, f"More than {limits.EVIDENCE_ITEMS} evidence items.")
    if not items:
        call.gate.refuse(Code.EVIDENCE_REQUIRED, "A fact needs evidence that the server can check.")


def _inspect(call: Call, sources: Sources, claim: str, proof: Proof) -> Finding | None:
    """None for an item that does not hold, when its rule is waived."""
    if proof["type"] in COMMAND_TYPES:
        return _plan(call, proof["content"])
    try:
        finding = check_file(sources, claim, proof["type"], proof["content"])
    except Unproven as failure:
        proof["observed"] = printable(redact(failure.reason))
        call.gate.refuse(failure.code, proof["observed"], failure.remedy)
        return None
    proof["observed"] = finding.observed
    return finding


def _plan(call: Call, content: str) -> Run:
    command = resolve(call, content)
    runner = recognise(command.argv)
    return Run(
        observed=f"the command `{shlex.join(command.argv)}`",
        name=command.line,
        argv=command.argv,
        cwd=command.cwd,
        is_default=command.line == call.policy.checks.default,
        targets=runner.targets if runner else _targets(call, command),
        is_filtered=bool(runner and runner.filtered),
    )


def _targets(call: Call, command: Command) -> tuple[str, ...]:
    """For a program that we do not know: its paths, and a script such as `test:unit`."""
    folder = call.project.root / command.cwd
    operands = [word for word in command.argv[1:] if not word.startswith("-")]
    paths = (
        word
        for word in operands
        if (os.path.lexists(folder / word) and "/" in word) or word.endswith(".py")
    )
    return (*paths, *(word for word in operands if re.match(r"test[:_-]", word)))


def _run(call: Call, proof: Proof, planned: Run) -> Run | None:
    run = run_check(call, proof["content"], tests=proof["type"] == "test_pass")
    proof |= {"observed": run.reason.removesuffix("."), "tree": run.tree}
    if not run.passed:
        call.gate.refuse(Code.EVIDENCE_FAILED, _failure(run), run.remedy)
        return None
    return replace(
        planned,
        observed=proof["observed"],
        tests_passed=run.report.passed if run.report else 0,
        is_partial=run.report is not None and not run.whole_suite,
    )


def _failure(run: CheckRun) -> str:
    output = run.output.strip()[-_OUTPUT_CHARS:]
    return f"{run.reason} Its output ends:\n{output}" if output else run.reason


def _require_relevance(
    call: Call, claim: str, findings: Sequence[Finding | None], is_report: bool
) -> Verdict:
    held = [finding for finding in findings if finding]
    if not held or len(held) < len(findings):
        return Verdict(())
    verdict = judge(claim, held, is_report=is_report)
    if verdict.objection:
        remedy = _REPORT_REMEDY if is_report else ""
        call.gate.refuse(Code.EVIDENCE_IRRELEVANT, verdict.objection, remedy)
    return verdict

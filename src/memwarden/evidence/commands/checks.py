"""Run a check on the current tree and say whether it passed."""

import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code, limits
from memwarden.enforcement.failures import Cancelled
from memwarden.evidence.checkout import note_commit
from memwarden.evidence.commands.allow import Command, resolve
from memwarden.evidence.commands.background import Background, Job
from memwarden.evidence.commands.execution import Execution, execute
from memwarden.evidence.commands.reports import TestReport
from memwarden.evidence.commands.scratch.running import Replacements, execute_in_copy
from memwarden.evidence.tree import digest_of, file_ids, require_git, settle_run, snapshot
from memwarden.text.display import printable, shorten
from memwarden.text.secrets import redact

_KEPT_START = 8 * limits.KIB
_UNREADABLE = (
    "If it runs no tests, submit it as `cmd_exit0`. If it does, it must print its runner's "
    "summary, or be a named check whose `report` is a JUnit XML file."
)


@dataclass(frozen=True)
class CheckRun:
    command: str
    argv: tuple[str, ...]
    cwd: str
    passed: bool
    reason: str
    """What happened, as a sentence that names the command."""
    output: str
    tree: str
    report: TestReport | None
    exit_code: int | None = None
    remedy: str = ""
    whole_suite: bool = False
    doubt: str = ""
    """Why a run in a scratch copy shows nothing. It then has not passed, and is not red."""
    ignored: tuple[str, ...] = ()
    """Ignored source files that a passing run read."""

    @property
    def red(self) -> bool:
        """It ran to its end and failed: not merely absent, too slow or unreadable."""
        failed = self.exit_code or (self.report and self.report.failed)
        return self.exit_code is not None and bool(failed) and not self.doubt


def run_check(
    call: Call, command: str, *, tests: bool, replacing: Replacements | None = None
) -> CheckRun:
    """A failing check is returned. Only one that may not run, or cannot be judged, is refused.
    With `replacing` it runs in a scratch copy, where those files are replaced or removed."""
    resolved = resolve(call, command)
    require_git(call)
    note_commit(call)
    run, _ = _run(call, resolved, tests, replacing)
    if replacing and run.red:
        # A test may fail only because it stands in a copy. Then it fails in a faithful one too.
        faithful, left_out = call.once((_run, command), lambda: _run(call, resolved, tests, {}))
        if not faithful.passed:
            lacks = f" It lacks {_listed(left_out)}: ignored, and too large." if left_out else ""
            doubt = f"In a scratch copy with nothing replaced, {faithful.reason}{lacks}"
            return replace(run, doubt=doubt)
    return run


def _run(
    call: Call, resolved: Command, tests: bool, replacing: Replacements | None
) -> tuple[CheckRun, tuple[str, ...]]:
    command = resolved.line
    execution = _await_execution(call, resolved, replacing)
    if changed := settle_run(call, execution.before, execution.after, execution.report_files):
        call.gate.refuse(
            Code.TREE_CHANGED,
            f"Files changed while `{shorten(command)}` ran: {_listed(changed)}.",
            "Call again, and change nothing meanwhile. A file that the check itself rewrites "
            "belongs in .gitignore.",
        )
    passed, verdict, remedy = _judge(execution, tests or bool(resolved.report))
    if execution.doubt:
        passed, verdict = False, f"shows nothing: {execution.doubt}"
    reason = f"`{shorten(command)}` {verdict}."
    if ignored := execution.ignored if passed else ():
        reason += f" The pass may rest on ignored project files that it read: {_listed(ignored)}."
    is_unsure = replacing is not None and (execution.doubt or execution.finished.exit_code is None)
    invocations = execution.invocations
    run = CheckRun(
        command=resolved.line,
        argv=resolved.argv,
        cwd=resolved.cwd,
        passed=passed,
        reason=reason,
        output=_kept(execution.finished.output),
        tree=digest_of(call, execution.after),
        report=execution.report,
        exit_code=execution.finished.exit_code,
        remedy=remedy,
        ignored=ignored,
        doubt=reason if is_unsure else "",
        whole_suite=(
            any(invocation.whole_suite for invocation in invocations)
            if invocations
            else resolved.line in (*call.policy.checks.allow, call.policy.checks.default)
        ),
    )
    noted = {"command": run.command, "result": run.reason, "output": run.output}
    copied = {} if replacing is None else {"replaced": sorted(replacing)}
    call.pending.note(runs=[*call.pending.notes.get("runs", ()), noted | copied])
    return run, execution.left_out


def _listed(paths: Sequence[str]) -> str:
    return shorten(", ".join(paths), 300)


def mark_vetted(call: Call, command: Command) -> None:
    """This call has inspected the runner's ignored configuration, which the tree does not cover.
    It will then not take over a background run that was started without that."""
    _vetted(call).add(command.line)


def _vetted(call: Call) -> set[str]:
    return call.once(_vetted, set[str])


def checks_running(call: Call) -> bool:
    return call.shared(Background).busy


@dataclass
class _Runs:
    """Of one call. Its patience is for all of them together."""

    started_at: float = field(default_factory=time.monotonic)
    finished: dict[Hashable, Job] = field(default_factory=dict)


def _await_execution(call: Call, command: Command, replacing: Replacements | None) -> Execution:
    background, ids, runs = call.shared(Background), file_ids(call), call.once(_Runs, _Runs)
    now = snapshot(call.project, ids)
    if replacing is None:
        work, files = partial(execute, call.project, ids, command, now), None
    else:
        work = partial(execute_in_copy, call.project, call.site.home, ids, command, replacing, now)
        files = frozenset((path, raw and ids.of_bytes(raw)) for path, raw in replacing.items())
    key = repr(command), command.line in _vetted(call), files
    try:
        job = background.join_or_start(key, call.identity, now, work)
        _wait(call, command, key, job, runs.started_at + background.patience)
    except Blocked:
        if not call.caller.cancelled():
            background.keep(call.identity, runs.finished)
        raise
    background.release(key, job)
    runs.finished[key] = job
    return job.result.result()


def _wait(call: Call, command: Command, key: Hashable, job: Job, deadline: float) -> None:
    def status() -> str:
        last = shorten(printable(redact(job.process.last_line)))
        return f"`{shorten(command.line)}` has run for {job.seconds} seconds. {last}".strip()

    def gives_up() -> bool:
        return call.caller.cancelled() or (not call.caller.waits and time.monotonic() >= deadline)

    try:
        done = job.wait(gives_up, lambda: call.progress(status()))
    except KeyboardInterrupt:
        call.shared(Background).abandon(key, job, call.identity)
        raise
    if call.caller.cancelled():
        call.shared(Background).abandon(key, job, call.identity)
    refuse_if_cancelled(call)
    if not done:
        raise Blocked(Code.CHECK_RUNNING, f"The check goes on in the background. {status()}")


def refuse_if_cancelled(call: Call) -> None:
    if call.caller.cancelled():
        raise Cancelled("The client cancelled the call, so nothing was changed.")


def _judge(execution: Execution, tests: bool) -> tuple[bool, str, str]:
    finished, report = execution.finished, execution.report
    if finished.exit_code is None:
        return (
            False,
            finished.problem,
            "Fix that, or set the task to `blocked` and tell the person.",
        )
    if finished.exit_code:
        return False, f"exited with {finished.exit_code}{f': {report}' if report else ''}", ""
    if report is None:
        if tests or execution.invocations:
            return False, "exited with 0, but gave no test report that can be read", _UNREADABLE
        return True, "exited with 0", ""
    if report.failed:
        return False, f"exited with 0, but tests failed: {report}", ""
    if report.cut_short:
        return False, "exited with 0 before its tests had finished", "Remove what ends the run."
    if not report.passed:
        return False, f"ran no test: {report}", "Name a test that exists and is not skipped."
    return True, f"passed: {report}", ""


def _kept(output: str) -> str:
    """Redacts before it cuts, so that no cut leaves half a secret unrecognised."""
    raw = printable(redact(output)).encode()
    if len(raw) > limits.KEPT_OUTPUT_BYTES:
        gap = b"\n[... output cut ...]\n"
        raw = raw[:_KEPT_START] + gap + raw[_KEPT_START + len(gap) - limits.KEPT_OUTPUT_BYTES :]
    return raw.decode(errors="ignore")

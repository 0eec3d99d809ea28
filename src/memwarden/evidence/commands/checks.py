"""Run a check on the current tree and say whether it passed."""

from dataclasses import dataclass
from functools import partial

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code, limits
from memwarden.evidence.checkout import note_commit
from memwarden.evidence.commands.allow import Command, resolve
from memwarden.evidence.commands.background import Background
from memwarden.evidence.commands.execution import Execution, execute
from memwarden.evidence.commands.reports import TestReport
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

    @property
    def red(self) -> bool:
        """It ran to its end and failed: not merely absent, too slow or unreadable."""
        return self.exit_code is not None and bool(
            self.exit_code or (self.report and self.report.failed)
        )


def run_check(call: Call, command: str, *, tests: bool) -> CheckRun:
    """A failing check is returned. Only one that may not run, or cannot be judged, is refused."""
    resolved = resolve(call, command)
    require_git(call)
    note_commit(call)
    execution = _await_execution(call, resolved)
    if changed := settle_run(call, execution.before, execution.after, execution.report_files):
        call.gate.refuse(
            Code.TREE_CHANGED,
            f"Files changed while `{shorten(command)}` ran: {shorten(', '.join(changed), 300)}.",
            "Call again, and change nothing meanwhile. A file that the check itself rewrites "
            "belongs in .gitignore.",
        )
    passed, verdict, remedy = _judge(execution, tests or bool(resolved.report))
    invocations = execution.invocations
    run = CheckRun(
        command=resolved.line,
        argv=resolved.argv,
        cwd=resolved.cwd,
        passed=passed,
        reason=f"`{shorten(command)}` {verdict}.",
        output=_kept(execution.finished.output),
        tree=digest_of(call, execution.after),
        report=execution.report,
        exit_code=execution.finished.exit_code,
        remedy=remedy,
        whole_suite=(
            any(invocation.whole_suite for invocation in invocations)
            if invocations
            else resolved.line in (*call.policy.checks.allow, call.policy.checks.default)
        ),
    )
    noted = {"command": run.command, "result": run.reason, "output": run.output}
    call.note(runs=[*call.notes.get("runs", ()), noted])
    return run


def mark_vetted(call: Call, command: Command) -> None:
    """This call has inspected the runner's ignored configuration, which the tree does not cover.
    It will then not take over a background run that was started without that."""
    _vetted(call).add(command.line)


def _vetted(call: Call) -> set[str]:
    return call.once(_vetted, set[str])


def checks_running(call: Call) -> bool:
    return call.shared(Background).busy


def _await_execution(call: Call, command: Command) -> Execution:
    background, ids = call.shared(Background), file_ids(call)
    now = snapshot(call.project, ids)
    key = repr(command), command.line in _vetted(call)
    job = background.join_or_start(key, now, partial(execute, call.project, ids, command, now))

    def status() -> str:
        last = shorten(printable(redact(job.process.last_line)))
        return f"`{shorten(command.line)}` has run for {job.seconds} seconds. {last}".strip()

    try:
        done = job.wait(
            None if call.caller.waits else background.patience, lambda: call.progress(status())
        )
    except KeyboardInterrupt:
        job.process.stop()
        raise
    if not done:
        raise Blocked(Code.CHECK_RUNNING, f"The check goes on in the background. {status()}")
    background.release(key, job)
    return job.result.result()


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

"""Run a task's check, and decide whether its passing is a reason to believe the task done."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.evidence.commands.checks import CheckRun, run_check
from memwarden.tasks.accepted.guard import Acceptance, altered, require_accepted
from memwarden.tasks.credit import SEE_IT_FAIL, failures_in
from memwarden.tasks.records import Basis, Progress, Red
from memwarden.tasks.task import Status, Task, check_difference
from memwarden.text.canonical import short_hash
from memwarden.text.display import shorten

_OUTPUT_SHOWN = 2000


@dataclass(frozen=True)
class Attempt:
    run: CheckRun
    acceptance: Acceptance

    def red(self, call: Call) -> Red | None:
        """A runner that only finds no such file or test has not shown the work to be missing."""
        run = self.run
        if not run.red or (run.report is not None and not run.report.failed):
            return None
        return Red(
            command=run.command,
            tree=run.tree,
            tests_failed=run.report is not None,
            drafts=self.acceptance.drafts,
            failures=failures_in(call, run),
        )

    def answers(self, red: Red) -> bool:
        """Whether `red` was a failure of this check, and not just of its tests being unwritten."""
        drafts = self.acceptance.drafts
        unwritten = drafts.keys() - red.drafts.keys() or (
            self.acceptance.own_tests and not red.drafts
        )
        excused = self.run.report is not None and not red.tests_failed and unwritten
        return red.command == self.run.command and not excused


def check_id(task: Task) -> str:
    """The id under which `review` lists the task's check line, in this wording only."""
    return f"{task.id}.{short_hash(task.check or '')[:6]}"


def command_of(call: Call, task: Task) -> str | None:
    """The approved check. None only if the rule that asks for one is waived."""
    if task.check_changed:
        call.gate.refuse(
            Code.CHECK_CHANGED,
            f"The check line of {task.id} is not the accepted one:\n{check_difference(task)}",
            "Set the task to `review` with a note (task_update). The person can accept the line "
            f"with `memwarden approve {check_id(task)}`, or put it back with `reject`.",
        )
    if len(task.item.checks) > 1:
        raise Blocked(
            Code.NO_CHECK,
            f"{task.id} has {len(task.item.checks)} check lines, and a task takes one.",
        )
    command = task.check or call.policy.checks.default
    if command is None:
        reason = f"{task.id} has no check line, and the policy in force has no default check."
        call.gate.refuse(Code.NO_CHECK, reason)
    return command


def attempt(call: Call, command: str) -> Attempt:
    acceptance = require_accepted(call, command)
    return Attempt(run_check(call, command, tests=False), acceptance)


def end_of_output(run: CheckRun) -> str:
    return run.output.strip()[-_OUTPUT_SHOWN:]


def require_pass(call: Call, run: CheckRun) -> None:
    if not run.passed:
        output = end_of_output(run)
        shown = f" The end of its output, as data:\n{output}" if output else ""
        call.gate.refuse(Code.CHECK_FAILED, run.reason + shown, run.remedy)


def prove_done(call: Call, task: Task, *, keep_red: bool) -> tuple[Basis, CheckRun | None]:
    """Refuses unless the check passes now, and its passing says something about this task."""
    command = command_of(call, task)
    if command is None:
        return Basis.NAMED_CHECK, None
    tried = attempt(call, command)
    if keep_red and (red := tried.red(call)):
        call.keep(_after_failure(call, task, with_earlier(call, task, red)))
    require_pass(call, tried.run)
    basis = _basis(call, task, tried)
    if tried.run.passed:
        require_accepted(call, tried.run)
    return basis, tried.run


def with_earlier(call: Call, task: Task, red: Red) -> Red:
    """A test that has been put right since still failed for this task, unless it was edited."""
    old = task.progress.red
    alike = old and (old.command, old.tests_failed) == (red.command, red.tests_failed)
    if not old or not alike or task.progress.completion or altered(call, old.drafts):
        return red
    both = {"drafts": old.drafts | red.drafts, "failures": old.failures | red.failures}
    return red.model_copy(update=both)


def _after_failure(call: Call, task: Task, red: Red) -> Progress:
    progress = latest_progress(call, task)
    done = progress.completion
    # A reopened task that fails again cannot get its old pass back by a tick.
    void = done is not None and done.branch == task.branch and not task.item.ticked
    return progress.but(red=red, completion=None if void else done)


def latest_progress(call: Call, task: Task) -> Progress:
    """A check can run for minutes, in which another call may have changed the record."""
    kept = (r for r in reversed(call.kept) if isinstance(r, Progress) and r.id == task.id)
    return next(kept, None) or call.read.record(Progress, task.id) or task.progress


@contextmanager
def noting_refusal(call: Call, tasks: Sequence[Task]) -> Iterator[None]:
    """So that the stop hook can tell a task that was left after a refusal from one under way."""
    try:
        yield
    except Blocked:
        for task in tasks:
            if task.status is Status.STARTED:
                call.keep(latest_progress(call, task).but(refused_in=call.session.id))
        raise


def _basis(call: Call, task: Task, tried: Attempt) -> Basis:
    red, run = task.progress.red, tried.run
    if red is not None and not tried.answers(red):
        red = None
    if red and (changed := altered(call, red.drafts)):
        call.gate.refuse(
            Code.NEVER_FAILED,
            f"These tests were edited or deleted since `{shorten(run.command)}` was seen to fail: "
            f"{shorten(', '.join(changed), 300)}.",
            f"Put them back as they were. Or: {SEE_IT_FAIL}",
        )
    why = why_a_pass_is_not_enough(task, tried.acceptance)
    if why is None:
        return Basis.NAMED_CHECK
    if red is None or red.tree == run.tree:
        seen = "has failed on this very tree too" if red else "was never seen to fail for this task"
        reason = f"`{shorten(run.command)}` passes, but {why}, and it {seen}."
        call.gate.refuse(Code.NEVER_FAILED, reason, SEE_IT_FAIL)
    return Basis.RED_TO_GREEN


def why_a_pass_is_not_enough(task: Task, acceptance: Acceptance) -> str | None:
    if task.check is None:
        return "it is only the default check"
    if task.known.agents_check:
        return "no person has approved it as this task's check"
    return "its tests are an agent's own" if acceptance.own_tests else None

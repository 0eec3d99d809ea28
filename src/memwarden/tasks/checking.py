"""A task's check: which command it is, and what is kept of a try that did not complete it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.evidence.commands.checks import CheckRun
from memwarden.tasks import check_lines
from memwarden.tasks.records import Progress
from memwarden.tasks.task import Status, Task, check_difference
from memwarden.text.canonical import short_hash

_OUTPUT_SHOWN = 2000


def check_id(task: Task) -> str:
    """The id under which `review` lists the task's check line, in this wording only."""
    return f"{task.id}.{short_hash(task.check or '')[:6]}"


def command_of(call: Call, task: Task) -> str | None:
    """The approved check. None only if the rule that asks for one is waived."""
    if task.item.check_fault:
        raise Blocked(Code.NO_CHECK, f"{task.id}: {task.item.check_fault}", check_lines.REMEDY)
    if task.check_changed:
        call.gate.refuse(
            Code.CHECK_CHANGED,
            f"The check line of {task.id} is not the accepted one:\n{check_difference(task)}",
            "Set the task to `review` with a note (task_update). The person can accept the line "
            f"with `memwarden approve {check_id(task)}`, or put it back with `reject`.",
        )
    command = task.check or call.policy.checks.default
    if command is None:
        reason = f"{task.id} has no check line, and the policy in force has no default check."
        call.gate.refuse(Code.NO_CHECK, reason)
    return command


def why_a_pass_is_not_enough(task: Task, *, own_tests: bool = False) -> str | None:
    if task.check is None:
        return "it is only the default check"
    if task.known.agents_check:
        return "no person has approved it as this task's check"
    return "its tests are an agent's own" if own_tests else None


def end_of_output(run: CheckRun) -> str:
    return run.output.strip()[-_OUTPUT_SHOWN:]


def require_pass(call: Call, run: CheckRun) -> None:
    if not run.passed:
        output = end_of_output(run)
        shown = f" The end of its output, as data:\n{output}" if output else ""
        call.gate.refuse(Code.CHECK_FAILED, run.reason + shown, run.remedy)


def latest_progress(call: Call, task: Task) -> Progress:
    """A check can run for minutes, in which another call may have changed the record."""
    kept = (r for r in reversed(call.pending.kept) if isinstance(r, Progress) and r.id == task.id)
    return next(kept, None) or call.read.record(Progress, task.id) or task.progress


@contextmanager
def noting_refusal(call: Call, tasks: Sequence[Task]) -> Iterator[None]:
    """So that the stop hook can tell a task that was left after a refusal from one under way."""
    try:
        yield
    except Blocked:
        for task in tasks:
            if task.status is Status.STARTED:
                call.pending.keep(latest_progress(call, task).but(refused_in=call.session.id))
        raise

"""Start a task, give it up, reopen it, or reword a proposal."""

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code
from memwarden.enforcement.failures import InvalidArguments
from memwarden.evidence.commands.checks import run_check
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.accepted.rerun import AcceptedTests
from memwarden.tasks.base import began
from memwarden.tasks.board import lock_board, read_board, save
from memwarden.tasks.checking import command_of, why_a_pass_is_not_enough
from memwarden.tasks.complete import require_approved, require_unfinished
from memwarden.tasks.edits import Rewrite
from memwarden.tasks.identity import title_key, wording
from memwarden.tasks.inline import one_line
from memwarden.tasks.records import Progress, Red
from memwarden.tasks.task import Status, Task
from memwarden.tasks.work import remember_run

_WAYS_OUT = (Status.BLOCKED, Status.REVIEW)


def update(
    call: Call, task_id: str, title: str | None, status: Status | None, note: str | None
) -> Apply:
    board = read_board(call)
    task = board.require(task_id)
    call.pending.note(task_id=task_id)
    if title is status is note is None:
        raise InvalidArguments("Give a `title`, a `status` or a `note`.")
    if status in _WAYS_OUT and not note:
        raise InvalidArguments(
            f"`{status}` needs a `note` for the person.",
            "Call again with a `note` that says what was done and what stands in the way.",
        )
    new_title = one_line(title) if title and one_line(title) != task.title else None
    _require_allowed(call, task, new_title, status)
    red, observed = _first_run(call, task) if status is Status.STARTED else (None, None)

    def apply(change: Change) -> Json:
        board = lock_board(call, change)
        now = board.require(task_id)
        _require_allowed(call, now, new_title, status)
        known, edits = now.known, []
        if new_title:
            edits = [Rewrite(place=board.place(now), id=task_id, title=new_title)]
            key = title_key(new_title)
            written = None if now.item.proposed else wording(new_title, now.parent is not None)
            known = known.model_copy(update={"titles": [*known.titles, key], "written": written})
        board = save(call, change, board, [known, _progress(call, now, status, note, red)], edits)
        fields: Json = {"task": board.require(task_id).describe()}
        return fields | {"observed": observed} if observed else fields

    return apply


def _require_allowed(call: Call, task: Task, title: str | None, status: Status | None) -> None:
    require_unfinished(call, task)
    if title and task.status is not Status.PROPOSED and not call.caller.is_operator:
        call.gate.refuse(
            Code.TASK_LOCKED,
            f"{task.id} is approved as it is worded, so only the person may retitle it.",
            "Leave `title` out, and put what should change in a `note`.",
        )
    if status not in (Status.STARTED, Status.OPEN):
        return
    require_approved(call, task)
    if task.status in (Status.UNVERIFIED, Status.REGRESSED):
        raise Blocked(
            Code.WRONG_STATE,
            f"{task.id} is ticked, and {task.status}.",
            "Call task_complete once its check can pass, or set it to `review` with a note.",
        )


def _first_run(call: Call, task: Task) -> tuple[Red | None, str]:
    """Work may start although its check cannot run: only completion depends on that."""
    try:
        command = command_of(call, task)
        if command is None:
            return None, "No check was run."
        tests = AcceptedTests(call, command)
        run = run_check(call, command, tests=False)
    except Blocked as blocked:
        refusal = blocked.refusal
        if refusal.code is Code.CHECK_RUNNING:
            raise
        return None, (
            f"No check run was recorded, and task_complete would now be refused ({refusal.code}): "
            f"{refusal.reason}\n{refusal.remedy}"
        )
    if red := remember_run(tests, run):
        return red, f"Recorded red: {run.reason}"
    observed = f"Recorded {'green' if run.passed else 'no red'}: {run.reason}"
    if why := why_a_pass_is_not_enough(task):
        observed += (
            f" As {why}, it proves the task only from red to green: add a test that fails "
            "without your change. The server runs it on the code as it was before."
        )
    return None, observed


def _progress(
    call: Call, task: Task, status: Status | None, note: str | None, red: Red | None
) -> Progress:
    progress = task.progress.but(note=note or task.note)
    # A proposal takes the note, but no status that would outlast its approval.
    if status is None or task.status is Status.PROPOSED:
        return progress
    if status is Status.STARTED:
        done = progress.completion
        if done and done.branch == task.branch:
            progress = progress.but(completion=None, red=None)  # reopened: this is new work
        progress = progress.but(red=red or progress.red, started_in=call.session.id)
        if not call.project.git_fault():
            progress = progress.but(began=began(call, task))
    if status is Status.REVIEW and progress.began:
        progress = progress.but(left_on=task.tree_now())
    said = None if status is Status.OPEN else status.value
    refused_in = progress.refused_in if status is task.status else None
    return progress.but(said=said, said_of_tick=task.item.ticked, refused_in=refused_in)

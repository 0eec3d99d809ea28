"""The two ways in which the server ticks a box: the check passed, or the operator said so."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code, Refusal
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.accepted.guard import protect
from memwarden.tasks.base import Base, began, move_base
from memwarden.tasks.board import Board, lock_board, read_board, save
from memwarden.tasks.checking import latest_progress, noting_refusal
from memwarden.tasks.edits import Rewrite
from memwarden.tasks.file import require_resolved
from memwarden.tasks.identity import title_key
from memwarden.tasks.proving import Proof, prove_done
from memwarden.tasks.records import Basis, Completion, Pass, Progress, Red
from memwarden.tasks.task import Status, Task
from memwarden.text.display import shorten


def complete(call: Call, task_id: str) -> Apply:
    board = read_board(call)
    task = board.require(task_id)
    call.pending.note(task_id=task_id)
    with noting_refusal(call, [task]):
        require_unfinished(call, task)
        require_ready(call, board, task)
        with _noting_try(call, task):
            proof = prove_done(call, board, task, partial(_keep_red, call, task))
        if isinstance(proof.verdict, Refusal):
            _hold(call, task, proof.verdict, proof.passed)
        basis, run = proof.require_basis(), proof.run

    def apply(change: Change) -> Json:
        board = lock_board(call, change)
        now = board.require(task_id)
        if (now.title, now.check) != (task.title, task.check):
            call.gate.refuse(Code.TREE_CHANGED, f"{task_id} was edited while its check ran.")
        require_ready(call, board, now)
        _settle_work(call, change, now, proof)
        board = tick(call, change, board, now, basis, proof.passed, run.command if run else None)
        return {"task": board.require(task_id).describe(), "observed": run and run.reason}

    return apply


def tick(
    call: Call,
    change: Change,
    board: Board,
    task: Task,
    basis: Basis,
    passed: Pass | None,
    command: str | None = None,
) -> Board:
    completion = Completion(
        basis=basis,
        title=title_key(task.title),
        check=task.check,
        command=command,
        branch=board.branch,
        passed=passed,
    )
    progress = Progress(
        id=task.id,
        note=task.note,
        completion=completion,
        regressed_on=[name for name in task.progress.regressed_on if name != board.branch],
    )
    known = task.known
    if basis is Basis.OPERATOR:
        known = known.accepting(task.check, board.branch)
    edit = Rewrite(place=board.place(task), id=task.id, ticked=True, proposed=False)
    return save(call, change, board, [progress, known], [edit])


def _settle_work(call: Call, change: Change, task: Task, proof: Proof) -> None:
    """The work becomes the next task's base, and its new tests are run from now on."""
    if proof.tests is None:
        return
    base = change.record(Base, call.site.worktree)
    # Under the lock, so that two calls cannot complete two tasks on one change.
    if base and base.completed_at != proof.last_completion:
        reason = "Another task was completed here while this one's check ran."
        call.gate.refuse(Code.TREE_CHANGED, reason, "Call again.")
    protect(proof.tests.baseline, proof.changed_tests)
    move_base(call, change, task, proof.tests.command, proof.base)


@contextmanager
def _noting_try(call: Call, task: Task) -> Iterator[None]:
    """A refused try marks where the work began, as a start does."""
    try:
        yield
    except Blocked as blocked:
        if blocked.refusal.code in (Code.CHECK_FAILED, Code.CHECK_CHANGED):
            call.pending.keep(
                latest_progress(call, task).but(
                    began=began(call, task), held=None, left_on=task.tree_now()
                )
            )
        raise


def _keep_red(call: Call, task: Task, red: Red) -> None:
    progress = latest_progress(call, task)
    done = progress.completion
    # A reopened task that fails again cannot get its old pass back by a tick.
    void = done is not None and done.branch == task.branch and not task.item.ticked
    call.pending.keep(progress.but(red=red, completion=None if void else done))


def _hold(call: Call, task: Task, refusal: Refusal, passed: Pass | None) -> None:
    """The person sees the flags. A completion that waits for them is put in their queue."""
    progress = latest_progress(call, task).but(
        began=began(call, task), held=passed, left_on=task.tree_now()
    )
    if refusal.code is Code.NEEDS_REVIEW:
        progress = progress.but(said="review", said_of_tick=task.item.ticked)
    call.pending.keep(progress)


def require_approved(call: Call, task: Task) -> None:
    if task.status is Status.PROPOSED:
        call.gate.refuse(
            Code.TASK_NOT_APPROVED,
            f"{task.id} is only proposed.",
            f"Ask the person to run `memwarden approve {task.id}`, or `memwarden review`.",
        )


def require_unfinished(call: Call, task: Task) -> None:
    if task.status is Status.DONE:
        call.gate.refuse(
            Code.TASK_LOCKED,
            f"{task.id} is already done.",
            "Nothing more is needed. For further work, propose a new task with task_add.",
        )


def require_ready(call: Call, board: Board, task: Task) -> None:
    require_resolved(board.document)
    require_approved(call, task)
    if waiting := [t for t in board.subtasks(task) if t.status is not Status.DONE]:
        listed = shorten(", ".join(f"{t.id} ({t.status})" for t in waiting), 500)
        call.gate.refuse(
            Code.SUBTASKS_OPEN,
            f"{task.id} has subtasks that are not done: {listed}.",
            "Complete them first, or set this task to `review` with a note.",
        )

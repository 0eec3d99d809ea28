"""The two ways in which the server ticks a box: the check passed, or the operator said so."""

from memwarden.call import Apply, Call
from memwarden.enforcement import Code
from memwarden.evidence.commands.checks import CheckRun
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.board import Board, lock_board, read_board, save
from memwarden.tasks.checking import noting_refusal, prove_done
from memwarden.tasks.credit import earn_credit
from memwarden.tasks.edits import Rewrite
from memwarden.tasks.file import require_resolved
from memwarden.tasks.identity import title_key
from memwarden.tasks.records import Basis, Completion, Progress
from memwarden.tasks.task import Status, Task
from memwarden.text.display import shorten


def complete(call: Call, task_id: str) -> Apply:
    board = read_board(call)
    task = board.require(task_id)
    call.note(task_id=task_id)
    with noting_refusal(call, [task]):
        require_unfinished(call, task)
        require_ready(call, board, task)
        basis, run = prove_done(call, task, keep_red=True)
        if basis is Basis.RED_TO_GREEN:
            earn_credit(call, board, task)

    def apply(change: Change) -> Json:
        board = lock_board(call, change)
        now = board.require(task_id)
        if (now.title, now.check) != (task.title, task.check):
            call.gate.refuse(Code.TREE_CHANGED, f"{task_id} was edited while its check ran.")
        require_ready(call, board, now)
        board = tick(call, change, board, now, basis, run)
        return {"task": board.require(task_id).describe(), "observed": run and run.reason}

    return apply


def tick(
    call: Call, change: Change, board: Board, task: Task, basis: Basis, run: CheckRun | None = None
) -> Board:
    completion = Completion(
        basis=basis,
        title=title_key(task.title),
        check=task.check,
        command=run.command if run else None,
        branch=board.branch,
        # Under the lock, so that two calls cannot share one failure.
        credit=earn_credit(call, board, task) if basis is Basis.RED_TO_GREEN else None,
    )
    progress = Progress(
        id=task.id,
        note=task.note,
        red=task.progress.red,
        completion=completion,
        regressed_on=[name for name in task.progress.regressed_on if name != board.branch],
    )
    known = task.known
    if basis is Basis.OPERATOR:
        known = known.accepting(task.check, board.branch)
    edit = Rewrite(place=board.place(task), id=task.id, ticked=True, proposed=False)
    return save(call, change, board, [progress, known], [edit])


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

"""The operator's word on a task or on a changed check line."""

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.ledger.change import Change
from memwarden.tasks.accepted.baseline import Baseline
from memwarden.tasks.accepted.guard import changed_files, protect
from memwarden.tasks.base import bases_of, move_base
from memwarden.tasks.board import Board, save
from memwarden.tasks.complete import tick
from memwarden.tasks.edits import Remove, Rewrite, SetCheck
from memwarden.tasks.identity import wording
from memwarden.tasks.records import Basis, Progress
from memwarden.tasks.task import Status, Task


def approve_task(call: Call, change: Change, board: Board, task: Task) -> Board:
    if task.status is Status.DONE:
        raise Blocked(Code.WRONG_STATE, f"{task.id} is already done.", "Nothing more is needed.")
    if task.status is not Status.PROPOSED:
        return _finish(call, change, board, task)
    if task.parent and board.require(task.parent).status is Status.PROPOSED:
        reason = f"{task.id} is a subtask of {task.parent}, which is only proposed."
        raise Blocked(Code.WRONG_STATE, reason, f"Approve {task.parent}: its subtasks go with it.")
    written = wording(task.title, task.parent is not None)
    approved = {"proposed": False, "draft": False, "written": written}
    known = task.known.accepting(task.check, board.branch).model_copy(update=approved)
    edit = Rewrite(place=board.place(task), id=task.id, proposed=False, ticked=False)
    return save(call, change, board, [known], [edit])


def _finish(call: Call, change: Change, board: Board, task: Task) -> Board:
    """If the tree is as the agent left it for the person, that work is finished with the task."""
    progress, command = task.progress, task.check or call.policy.checks.default
    if command and progress.left_on and progress.left_on == task.tree_now():
        protect(Baseline(call), changed_files(call))
        move_base(call, change, task, command, bases_of(call, task).tree)
    return tick(call, change, board, task, Basis.OPERATOR, progress.held)


def reject_task(call: Call, change: Change, board: Board, task: Task) -> Board:
    """A proposal leaves the file. Any other task goes back to `open`."""
    if task.status is Status.PROPOSED:
        removed = [task, *board.subtasks(task)]
        call.pending.note(removed=[t.describe() for t in removed])
        return save(call, change, board, [], [Remove(place=board.place(task))])
    if task.status is Status.OPEN:
        reason = f"{task.id} is open, and awaits no decision."
        raise Blocked(Code.WRONG_STATE, reason, "To drop it, delete its line from the task file.")
    progress = Progress(id=task.id, note=task.note, began=task.progress.began)
    untick = Rewrite(place=board.place(task), id=task.id, ticked=False)
    return save(call, change, board, [progress], [untick] if task.item.ticked else [])


def settle_check(call: Call, change: Change, board: Board, task: Task, approve: bool) -> Board:
    """Accept the check line as it is now, or put the accepted one back."""
    if approve:
        return save(call, change, board, [task.known.accepting(task.check, board.branch)])
    if not task.check_changed:
        reason = f"The check line of {task.id} is the accepted one."
        raise Blocked(Code.WRONG_STATE, reason, "Nothing more is needed.")
    return save(
        call, change, board, [], [SetCheck(place=board.place(task), check=task.known.check)]
    )

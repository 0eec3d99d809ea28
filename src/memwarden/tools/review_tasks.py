"""Review source: proposed tasks, tasks that were handed over, and changed check lines."""

from collections.abc import Iterator

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.board import Board, lock_board, read_board
from memwarden.tasks.checking import check_id
from memwarden.tasks.decide import approve_task, reject_task, settle_check
from memwarden.tasks.present import doubts
from memwarden.tasks.task import Status, Task, check_difference
from memwarden.tools.registry import ReviewItem, review_source


def _pending(call: Call) -> Iterator[ReviewItem]:
    board = read_board(call)
    for task in board.tasks:
        if task.status is Status.PROPOSED:
            if task.parent is None or board.require(task.parent).status is not Status.PROPOSED:
                detail = _detail(board, task)
                yield ReviewItem(task.id, "proposed task", task.title, detail, "open it for work")
            continue
        if task.status in (Status.BLOCKED, Status.REVIEW) or task.progress.forged_on is not None:
            detail = _detail(board, task)
            yield ReviewItem(task.id, "task", task.title, detail, "mark it done, on your word")
        if task.check_changed:
            detail, effect = check_difference(task), "accept the check line as it is now"
            yield ReviewItem(check_id(task), "check line", task.title, detail, effect)


def _detail(board: Board, task: Task) -> str:
    lines = [f"Status: {task.status}."]
    if task.note:
        lines.append(f"The agent's note: {task.note}")
    if task.check_changed:
        lines.append(check_difference(task))
    elif task.check:
        lines.append(f"check: `{task.check}`")
    if held := task.last_pass:
        lines.append(f"Its check passed on tree {held.tree[:8]}, but that did not complete it.")
        lines += doubts(task.describe())
    lines += [f"Subtask ({subtask.status}): {subtask.title}" for subtask in board.subtasks(task)]
    return "\n".join(lines)


def _settle(call: Call, item_id: str, approved: bool) -> Apply | None:
    if not item_id.startswith("t_"):
        return None

    def apply(change: Change) -> Json:
        board = lock_board(call, change)
        task = board.require(item_id.partition(".")[0])
        if item_id == task.id:
            board = (approve_task if approved else reject_task)(call, change, board, task)
        elif item_id == check_id(task):
            board = settle_check(call, change, board, task, approved)
        else:
            reason = f"The check line of {task.id} is no longer the one that {item_id} names."
            raise Blocked(Code.NOT_FOUND, reason, "Run `memwarden review` to see it now.")
        left = board.by_id.get(task.id)
        return {"task": left.describe()} if left else {"removed": task.id}

    return apply


review_source(_pending, _settle)

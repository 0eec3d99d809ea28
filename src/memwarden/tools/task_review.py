"""For review: tasks, check lines, refused commands and changed tests."""

from collections.abc import Iterator

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked
from memwarden.enforcement.failures import NotFound
from memwarden.evidence.commands.allow import CommandRequest, pending_requests
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.accepted.records import ChangeRequest
from memwarden.tasks.accepted.review import open_requests
from memwarden.tasks.board import Board, lock_board, read_board
from memwarden.tasks.checking import check_id
from memwarden.tasks.complete import complete
from memwarden.tasks.decide import approve_task, reject_task, settle_check
from memwarden.tasks.present import doubts
from memwarden.tasks.task import Status, Task, check_difference
from memwarden.text.display import shorten
from memwarden.tools.handler import ReviewItem, answer


def pending_tasks(call: Call) -> Iterator[ReviewItem]:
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


def settle_task(call: Call, item_id: str, approved: bool) -> Apply | None:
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
            raise NotFound(reason, "Run `memwarden review` to see it now.")
        left = board.by_id.get(task.id)
        return {"task": left.describe()} if left else {"removed": task.id}

    return apply


def pending_commands(call: Call) -> Iterator[ReviewItem]:
    for request in pending_requests(call):
        detail = f"{request.asked_by} asked to run, with no shell:\n{request.line}"
        title = shorten(request.line)
        yield ReviewItem(request.id, "command", title, detail, "allow this exact line")


def settle_command(call: Call, item_id: str, approved: bool) -> Apply | None:
    """Rejecting an approved line withdraws the approval."""
    request = call.read.record(CommandRequest, item_id)
    if request is None:
        return None

    def apply(change: Change) -> Json:
        change.put(request.model_copy(update={"scope": "approved" if approved else "rejected"}))
        return {"command": request.line}

    return apply


def pending_tests(call: Call) -> Iterator[ReviewItem]:
    for request in open_requests(call):
        title = f"Tests or their runner changed: {shorten(', '.join(request.diffs))}"
        detail = "\n".join(f"--- {path}\n{diff}" for path, diff in request.diffs.items())
        yield ReviewItem(request.item, "tests", title, detail, "accept these files for all tasks")


def settle_tests(call: Call, item_id: str, approved: bool) -> Apply | None:
    if not item_id.startswith("a_"):
        return None

    request = next((r for r in call.read.records(ChangeRequest) if r.item == item_id), None)
    if request is None:
        reason = f"No changed tests wait under {item_id}: they were settled, or changed again."
        raise NotFound(reason, "Run `memwarden review` for the current id.")
    for version in request.versions if approved else ():
        call.pending.keep(version)
    finish = _complete_again(call, request) if approved else answer({})

    def apply(change: Change) -> Json:
        waiting = change.record(ChangeRequest, request.id)
        if waiting and waiting.item == item_id:
            change.delete(waiting)
        return {"files": list(request.diffs)} | finish(change)

    return apply


def _complete_again(call: Call, request: ChangeRequest) -> Apply:
    """The completion that these tests held up. If it is refused, they are accepted all the same."""
    if request.task is None or request.id != call.site.worktree:
        return answer({})
    try:
        task = read_board(call).by_id.get(request.task)
        if task is None or task.status in (Status.DONE, Status.BLOCKED):
            return answer({})
        return complete(call, task.id)
    except Blocked as blocked:
        return answer({"observed": f"{request.task} is not done: {blocked.refusal.reason}"})

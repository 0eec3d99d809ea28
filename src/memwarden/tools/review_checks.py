"""Review sources: refused command lines, and changes to accepted tests."""

from collections.abc import Iterator

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code
from memwarden.evidence.commands.allow import CommandRequest, pending_requests
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.accepted.records import ChangeRequest
from memwarden.tasks.accepted.review import open_requests
from memwarden.tasks.board import read_board
from memwarden.tasks.complete import complete
from memwarden.tasks.task import Status
from memwarden.text.display import shorten
from memwarden.tools.registry import ReviewItem, answer, review_source


def _pending_commands(call: Call) -> Iterator[ReviewItem]:
    for request in pending_requests(call):
        detail = f"{request.asked_by} asked to run, with no shell:\n{request.line}"
        title = shorten(request.line)
        yield ReviewItem(request.id, "command", title, detail, "allow this exact line")


def _settle_command(call: Call, item_id: str, approved: bool) -> Apply | None:
    """Rejecting an approved line withdraws the approval."""
    request = call.read.record(CommandRequest, item_id)
    if request is None:
        return None

    def apply(change: Change) -> Json:
        change.put(request.model_copy(update={"scope": "approved" if approved else "rejected"}))
        return {"command": request.line}

    return apply


def _pending_changes(call: Call) -> Iterator[ReviewItem]:
    for request in open_requests(call):
        title = f"Tests or their runner changed: {shorten(', '.join(request.diffs))}"
        detail = "\n".join(f"--- {path}\n{diff}" for path, diff in request.diffs.items())
        yield ReviewItem(request.item, "tests", title, detail, "accept these files for all tasks")


def _settle_change(call: Call, item_id: str, approved: bool) -> Apply | None:
    if not item_id.startswith("a_"):
        return None

    request = next((r for r in call.read.records(ChangeRequest) if r.item == item_id), None)
    if request is None:
        reason = f"No changed tests wait under {item_id}: they were settled, or changed again."
        raise Blocked(Code.NOT_FOUND, reason, "Run `memwarden review` for the current id.")
    for version in request.versions if approved else ():
        call.keep(version)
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


review_source(_pending_commands, _settle_command)
review_source(_pending_changes, _settle_change)

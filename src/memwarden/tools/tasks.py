"""task_list, task_add, task_update and task_complete, and the rerun behind `tasks --verify`."""

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.accepted.guard import remember_first_sight
from memwarden.tasks.add import add
from memwarden.tasks.board import Authority, read_authority, read_board
from memwarden.tasks.complete import complete
from memwarden.tasks.present import board_text, task_line
from memwarden.tasks.task import Status
from memwarden.tasks.update import update
from memwarden.tasks.verify import verify
from memwarden.tasks.warnings import check_warnings
from memwarden.tools import contract
from memwarden.tools.declaration import Arguments, Tool
from memwarden.tools.registry import answer, handles, status_section


class VerifyArguments(Arguments):
    policy_from: contract.Label | None = None


def _render_task(fields: Json) -> str:
    task = fields["task"]
    lines = [task_line(task), fields.get("observed")]
    if task["status"] == Status.PROPOSED:
        lines.append("It cannot be started until the person approves it in `memwarden review`.")
    elif task["status"] in (Status.BLOCKED, Status.REVIEW):
        lines.append("It is not done. Tell the person, who will find it in `memwarden review`.")
    return "\n".join(filter(None, lines))


@handles(contract.TASK_LIST, board_text)
def task_list(call: Call, args: contract.NoArguments) -> Apply:
    board = read_board(call)
    remember_first_sight(call)
    fields: Json = {
        "authority": board.authority.value,
        "file": call.project.tasks_path.name,
        "tasks": [task.describe() for task in board.tasks],
        "warnings": check_warnings(call, board.tasks),
    }
    return answer(fields | {"problem": board.problem} if board.problem else fields)


@handles(contract.TASK_ADD, _render_task)
def task_add(call: Call, args: contract.TaskAddArguments) -> Apply:
    def apply(change: Change) -> Json:
        task = add(
            call,
            change,
            title=args.title,
            check=args.check,
            parent_id=args.parent,
            section=args.section,
        )
        return {"task": task.describe()}

    return apply


@handles(contract.TASK_UPDATE, _render_task)
def task_update(call: Call, args: contract.TaskUpdateArguments) -> Apply:
    status = Status(args.status) if args.status else None
    return update(call, args.task_id, args.title, status, args.note)


@handles(contract.TASK_COMPLETE, _render_task)
def task_complete(call: Call, args: contract.TaskCompleteArguments) -> Apply:
    return complete(call, args.task_id)


@handles(Tool("tasks_verify", VerifyArguments, contract.READS))
def tasks_verify(call: Call, args: VerifyArguments) -> Apply:
    # Ticked or not: a check line that cannot be read would otherwise pass CI unseen.
    unread = check_warnings(call, [t for t in read_board(call).tasks if t.item.check_fault])
    rerun = verify(call, args.policy_from)

    def apply(change: Change) -> Json:
        fields = rerun(change)
        return fields | {"ok": fields["ok"] and not unread, "warnings": unread}

    return apply


@status_section
def _authority(call: Call) -> Json:
    try:
        return {"authority": read_authority(call).value}
    except Blocked as fault:
        return {"authority": Authority.UNAUTHORIZED.value, "task_file": fault.refusal.reason}

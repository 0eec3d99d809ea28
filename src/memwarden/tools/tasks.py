"""The task tools, memory_claim_success, and the rerun behind `tasks --verify`."""

import json

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.accepted.guard import remember_first_sight
from memwarden.tasks.add import add
from memwarden.tasks.board import Authority, read_authority, read_board
from memwarden.tasks.claim import check_claim
from memwarden.tasks.complete import complete
from memwarden.tasks.present import task_line
from memwarden.tasks.task import Status
from memwarden.tasks.update import update
from memwarden.tasks.verify import verify
from memwarden.tasks.warnings import check_warnings
from memwarden.text.display import printable, shorten
from memwarden.tools import contract
from memwarden.tools.contract import ClaimSuccessArguments, pairs
from memwarden.tools.declaration import Arguments
from memwarden.tools.handler import answer


class VerifyArguments(Arguments):
    policy_from: contract.Label | None = None


def render_task(fields: Json) -> str:
    task = fields["task"]
    lines = [task_line(task), fields.get("observed")]
    if task["status"] == Status.PROPOSED:
        lines.append("It cannot be started until the person approves it in `memwarden review`.")
    elif task["status"] in (Status.BLOCKED, Status.REVIEW):
        lines.append("It is not done. Tell the person, who will find it in `memwarden review`.")
    return "\n".join(filter(None, lines))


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


def task_update(call: Call, args: contract.TaskUpdateArguments) -> Apply:
    status = Status(args.status) if args.status else None
    return update(call, args.task_id, args.title, status, args.note)


def task_complete(call: Call, args: contract.TaskCompleteArguments) -> Apply:
    return complete(call, args.task_id)


def tasks_verify(call: Call, args: VerifyArguments) -> Apply:
    # Ticked or not: a check line that cannot be read would otherwise pass CI unseen.
    unread = check_warnings(call, [t for t in read_board(call).tasks if t.item.check_fault])
    rerun = verify(call, args.policy_from)

    def apply(change: Change) -> Json:
        fields = rerun(change)
        return fields | {"ok": fields["ok"] and not unread, "warnings": unread}

    return apply


def authority_status(call: Call) -> Json:
    try:
        return {"authority": read_authority(call).value}
    except Blocked as fault:
        return {"authority": Authority.UNAUTHORIZED.value, "task_file": fault.refusal.reason}


def render_claim(fields: Json) -> str:
    seen = [fields.get("observed")]
    seen += [proof.get("observed") or proof["content"] for proof in fields.get("evidence", ())]
    lines = ["The server's own check passed. Report no more than it shows:"]
    lines += [f"- {printable(shorten(text, 400))}" for text in seen if text]
    if fields["unchecked"]:
        own = json.dumps(shorten("; ".join(fields["unchecked"]), 400), ensure_ascii=False)
        lines.append(f"Not checked, and only your word: {own}")
    if task := fields.get("task"):
        lines.append(task_line(task))
        if task["status"] != Status.DONE:
            lines.append("The task is unchanged: call task_complete to finish it.")
    return "\n".join(lines)


def memory_claim_success(call: Call, args: ClaimSuccessArguments) -> Apply:
    return answer(check_claim(call, args.details, pairs(args.evidence), args.task_id))

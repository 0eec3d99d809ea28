"""tinyMem's tools and extra arguments, listed when `[compat] tinymem = true`.

Each goes through the plain tool's handler, so no rule is stated twice.
"""

from dataclasses import asdict, replace
from itertools import islice
from typing import Annotated, Any

from pydantic import Field

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code, Outcome, limits
from memwarden.ledger.change import Change
from memwarden.ledger.log import LogFilter, read_log, totals
from memwarden.project.policy import Policy
from memwarden.store.models import Json
from memwarden.tasks.board import read_board
from memwarden.tasks.present import task_line
from memwarden.tasks.task import Status
from memwarden.tools import contract
from memwarden.tools.contract import READS, Label, Listed, NoArguments, Summary
from memwarden.tools.declaration import A, Arguments, Tool
from memwarden.tools.health import check_open_store, check_store
from memwarden.tools.overview import overview
from memwarden.tools.registry import HANDLERS, Handler, Render, answer, handles

_EVENTS_SHOWN = 100
_MOST_SUBTASKS = 50


class RecentArguments(Arguments):
    count: int = Field(10, ge=1, le=limits.QUERY_RESULTS)


class WriteArguments(contract.WriteArguments):
    classification: Label | None = Field(None, description="Recorded in the ledger only")


class TaskAddArguments(contract.TaskAddArguments):
    subtasks: Annotated[list[Summary], Field(max_length=_MOST_SUBTASKS), Listed] = []


class ClaimSuccessArguments(contract.ClaimSuccessArguments):
    details: Summary = "No details were given."
    success: bool = True
    enforced: bool | None = Field(None, description="Ignored: the server runs its own check")
    boundary: Summary | None = None


def _is_on(policy: Policy) -> bool:
    return policy.compat.tinymem


def _reading(name: str, description: str, arguments: type[Any] = NoArguments) -> Tool[Any]:
    return Tool(name, arguments, READS, description, reach="listed", effect="reads", when=_is_on)


def _widened(tool: Tool[Any], arguments: type[A]) -> Tool[A]:
    return replace(tool, arguments=arguments, when=_is_on)


def _plain(tool: Tool[Any]) -> Handler[Any]:
    return next(handler for handler in HANDLERS[tool.name] if handler.tool.when is None)


def _rendered_as(tool: Tool[Any]) -> Render:
    def render(fields: Json) -> str:
        plain = _plain(tool).render
        return "\n".join(
            [plain(fields) if plain else "", *map(task_line, fields.get("subtasks", ()))]
        )

    return render


@handles(_widened(contract.MEMORY_WRITE, WriteArguments), _rendered_as(contract.MEMORY_WRITE))
def memory_write(call: Call, args: WriteArguments) -> Apply:
    return _plain(contract.MEMORY_WRITE).prepare(call, args)


@handles(_widened(contract.TASK_ADD, TaskAddArguments), _rendered_as(contract.TASK_ADD))
def task_add(call: Call, args: TaskAddArguments) -> Apply:
    prepare = _plain(contract.TASK_ADD).prepare
    add_parent = prepare(call, args)

    def apply(change: Change) -> Json:
        fields = add_parent(change)
        parent = fields["task"]["id"]
        wanted = ({"title": title, "parent": parent} for title in args.subtasks)
        subtasks = [prepare(call, contract.TASK_ADD.parse(each))(change)["task"] for each in wanted]
        call.note(task_id=parent)
        return fields | {"subtasks": subtasks}

    return apply


@handles(
    _widened(contract.MEMORY_CLAIM_SUCCESS, ClaimSuccessArguments),
    _rendered_as(contract.MEMORY_CLAIM_SUCCESS),
)
def memory_claim_success(call: Call, args: ClaimSuccessArguments) -> Apply:
    if not args.success:  # an ALLOW here always means that the server saw a check pass
        raise Blocked(
            Code.CHECK_FAILED,
            "You reported a failure, and it is in the ledger. No success was recorded.",
            "Fix the cause, or set the task to `blocked` with a note and tell the person.",
        )
    return _plain(contract.MEMORY_CLAIM_SUCCESS).prepare(call, args)


@handles(
    _reading("memory_recent", "List the most recent memories.", RecentArguments),
    _rendered_as(contract.MEMORY_QUERY),
)
def memory_recent(call: Call, args: RecentArguments) -> Apply:
    # The caller asked for a count, and has no way to ask for more room.
    query = {"limit": args.count, "max_tokens": max(2000, 200 * args.count)}
    return _plain(contract.MEMORY_QUERY).prepare(call, contract.MEMORY_QUERY.parse(query))


@handles(_reading("memory_check_task_authority", "Say whether an approved task is unfinished."))
def memory_check_task_authority(call: Call, args: NoArguments) -> Apply:
    board = read_board(call)
    unchecked = [task for task in board.tasks if task.status not in (Status.DONE, Status.PROPOSED)]
    fields = {
        "exists": call.project.tasks_path.is_file(),
        "unchecked_tasks": [task.title for task in unchecked],
        "authorization": board.authority.value,
    }
    return answer(fields)


@handles(_reading("memory_run_metadata", "Show this session's mode and enforcement events."))
def memory_run_metadata(call: Call, args: NoArguments) -> Apply:
    counts = call.session.counts
    log = read_log(call.read.connection, LogFilter(session=call.session.id), newest_first=True)
    shown = ("entry", "at", "tool", "outcome", "code")
    events = [{name: line[name] for name in shown} for line in islice(log, _EVENTS_SHOWN)]
    fields = {
        "execution_mode": call.mode and call.mode.value,
        "enforcement_events": events[::-1],
        "allowed_actions_count": counts.get(Outcome.ALLOW, 0),
        "blocked_actions_count": counts.get(Outcome.BLOCK, 0),
        "violations_count": counts.get(Outcome.VIOLATION, 0),
        "claimed_success_count": counts.get("claimed", 0),
        "enforced_success_count": counts.get("enforced", 0),
    }
    return answer(fields)


@handles(_reading("memory_stats", "Count the live memories by type."))
def memory_stats(call: Call, args: NoArguments) -> Apply:
    by_type = overview(call)["memories"]
    return answer({"total": sum(by_type.values()), "by_type": by_type})


@handles(_reading("memory_eval_stats", "Count the project's outcomes, codes and success claims."))
def memory_eval_stats(call: Call, args: NoArguments) -> Apply:
    return answer(totals(call.read.connection, LogFilter()))


@handles(_reading("memory_health", "Say whether the store is sound."))
def memory_health(call: Call, args: NoArguments) -> Apply:
    store = check_store(call)
    return answer({"healthy": store.status != "fault", "checks": [asdict(store)]})


@handles(_reading("memory_doctor", "Check the store, ledger, key, policy and model."))
def memory_doctor(call: Call, args: NoArguments) -> Apply:
    findings = list(check_open_store(call))
    healthy = all(finding.status != "fault" for finding in findings)
    return answer({"healthy": healthy, "checks": [asdict(finding) for finding in findings]})

"""At the end of a turn: what the server verified, and what the agent only claimed."""

from collections.abc import Iterator
from contextlib import suppress

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code, Outcome
from memwarden.enforcement.completion import Basis
from memwarden.hooks.briefing import quoted
from memwarden.hooks.state import HookedSession
from memwarden.ledger.log import LogFilter, read_log
from memwarden.store.models import Json
from memwarden.tasks.board import read_board
from memwarden.tasks.present import WEAKER, doubts, passed_text
from memwarden.tasks.task import Task
from memwarden.tasks.watched import left_started

_SEND_BACKS = 2
_LISTED = 5


def send_back_if_unfinished(agent: Call, session: HookedSession) -> int:
    """Returns how often it has been sent back for the work that it is leaving."""
    tasks = left_started(agent)
    if not tasks:
        return 0
    if session.sent_back < _SEND_BACKS:
        agent.pending.keep(session.model_copy(update={"sent_back": session.sent_back + 1}))
        names = ", ".join(f"{task.id} {quoted(task.title, 60)}" for task in tasks[:_LISTED])
        reason = f"Your last attempt to complete {names} was refused, and it is still `started`."
        agent.gate.refuse(Code.TASK_LEFT_STARTED, reason)
    return session.sent_back


def edited_files(call: Call, after: int | None) -> bool:
    wanted = LogFilter(session=call.session.id, tool="hook_before", outcome="ALLOW", after=after)
    payloads = (line["payload"] or {} for line in read_log(call.read.connection, wanted))
    return any(payload.get("edited") for payload in payloads)


def report(agent: Call, after: int | None, edited: bool, open_violations: int) -> str:
    """Covers the session's entries after number `after`. Empty if there is nothing to tell."""
    tasks: dict[str, Task] = {}
    with suppress(Blocked):
        tasks = {task.id: task for task in read_board(agent).tasks}
    titles = {task.id: task.title for task in tasks.values()}
    last_word: dict[str, tuple[bool, str]] = {}
    for line in read_log(agent.read.connection, LogFilter(session=agent.session.id, after=after)):
        if line["code"] != Code.CHECK_RUNNING and line["payload"]:
            last_word.update(_assertions(line, titles))
    for task_id in last_word.keys() & tasks.keys():
        held, text = last_word[task_id]
        last_word[task_id] = held, text + _grounds(tasks[task_id].describe())
    verified = [text for held, text in last_word.values() if held]
    claimed = [text for held, text in last_word.values() if not held]
    lines = [*_listing("Verified", verified), *_listing("Only claimed", claimed)]
    if (claimed or edited) and not verified:
        lines.insert(0, "Verified: nothing." + (" Files were edited." if edited else ""))
    if open_violations:
        lines.append(f"Open violations: {open_violations}. Run `memwarden review`.")
    return "\n".join(["memwarden, from the ledger:", *lines]) if lines else ""


def _grounds(task: Json) -> str:
    basis = task.get("basis")
    lines = [WEAKER if basis == Basis.NO_REGRESSION else "", passed_text(task)]
    lines += doubts(task, _LISTED)
    return (f" ({basis})" if basis else "") + "".join(f"\n  {line}" for line in lines if line)


def _assertions(line: Json, titles: dict[str, str]) -> Iterator[tuple[str, tuple[bool, str]]]:
    """What an entry asserts, and whether it held. The key lets a later try replace this one."""
    arguments = line["payload"].get("arguments")
    if not isinstance(arguments, dict):
        return
    tool, held = line["tool"], line["outcome"] == Outcome.ALLOW
    refused = "" if held else f" (refused: {line['code']})"
    if tool == "task_complete":
        task = str(line["payload"].get("task_id") or arguments.get("task_id"))
        yield task, (held, f"task {quoted(titles.get(task, task), 80)}{refused}")
    elif tool == "memory_claim_success":
        details = quoted(str(arguments.get("details")), 80)
        # An account of the work is not what was verified: say what the server saw instead.
        shown = line["payload"].get("unchecked") and line["payload"].get("shown")
        yield details, (held, f"success {quoted(shown[0], 120) if shown else details}{refused}")
    elif tool == "memory_write" and arguments.get("type") in ("fact", "claim"):
        kind, summary = arguments["type"], quoted(str(arguments.get("summary")), 80)
        kind = "claim" if line["payload"].get("cited") else kind
        written = [name.partition(":")[2] for name in line["changed"] if name.startswith("memory:")]
        yield summary, (held and kind == "fact", f"{kind} {summary}{refused}")
        titles.update(dict.fromkeys(written, str(arguments.get("summary"))))
    elif tool == "memory_promote" and held:
        memory = str(arguments.get("id"))
        summary = quoted(titles.get(memory, memory), 80)
        yield summary, (True, f"fact {summary}")


def _listing(heading: str, items: list[str]) -> list[str]:
    if not items:
        return []
    more = [f"- and {len(items) - _LISTED} more"] if len(items) > _LISTED else []
    return [f"{heading}:", *(f"- {item}" for item in items[:_LISTED]), *more]

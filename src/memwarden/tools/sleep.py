"""The sleep cycle: its tools, its idle chore, and health in `memory_status`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict

from memwarden.enforcement import memory as rules
from memwarden.ledger.change import Change
from memwarden.memory.ingest.storing import Intake, count_waiting
from memwarden.memory.sleep.cycle import undo_cycle
from memwarden.memory.sleep.pairs import PROMPT
from memwarden.memory.sleep.records import IDLE_SECONDS, Cycle, is_due, progress_in
from memwarden.project.caller import Caller
from memwarden.store.models import Json
from memwarden.tools.call import Apply, Call
from memwarden.tools.contract import GUARDED, NoArguments
from memwarden.tools.declaration import Arguments
from memwarden.tools.handler import Host, answer

_COUNTED = {
    "taken_up": "Memories from pending text",
    "conflicts": "Conflicts found",
    "dated_pairs": "Linked as old and new values",
    "compatible": "Judged compatible",
    "summaries": "Summaries of repeated episodes",
    "outdated": "Outdated summaries withdrawn",
    "demoted": "Unused rules demoted",
    "revived": "Rules in use again",
}


class SleepArguments(Arguments):
    dry_run: bool = False


class _Woken(Exception):
    """A call arrived while an idle cycle was being planned."""


def render(fields: Json) -> str:
    if fields.get("woken"):
        return "The cycle gave way to a call, and changed nothing."
    lines = ["A dry run: nothing was changed."] if fields["dry_run"] else []
    for name, title in _COUNTED.items():
        if items := fields.get(name):
            lines += [f"{title}: {len(items)}", *(f"  {_item(item)}" for item in items[:20])]
    if fields.get("pending"):
        lines.append(f"Claims still pending: {fields['pending']}. Sleep again for more.")
    if not any(fields.get(name) for name in (*_COUNTED, "pending")):
        lines.append("Nothing needed doing.")
    health = "Health: {score} (mu {mu}, delta {delta}). Conflicts awaiting review: {unresolved}."
    return "\n".join([*lines, health.format_map(fields["health"])])


def _item(item: Json | list[str] | str) -> str:
    if isinstance(item, dict):
        return f"{item['id']} {item['summary']!r}"
    return item if isinstance(item, str) else " and ".join(item)


def sleep(call: Call, args: SleepArguments) -> Apply:
    if args.dry_run:
        state = {
            "dry_run": True,
            "pending": count_waiting(call.read),
            "health": asdict(call.health.measure()),
        }
        return answer(call.sleep.plan().describe() | state)
    if call.caller.channel != "upkeep":
        call.require(GUARDED)
    started = progress_in(call.read)
    try:
        with _only_sleeper(call):
            intake = Intake(call.read, call.storing)
            plan = call.sleep.plan()
    except _Woken:
        return answer({"woken": True})
    if plan.questions:
        call.pending.note(prompt=PROMPT.label)

    def apply(change: Change) -> Json:
        call.gate.enforce(rules.starting_sleep(another_cycle=progress_in(change) != started))
        done = call.sleep.carry_out(change, plan)
        taken_up = intake.apply(change)
        health = {"health": asdict(call.health.measure())} if taken_up else {}
        pending = {"pending": count_waiting(call.read)}
        return {"dry_run": False, "taken_up": taken_up} | done | health | pending

    return apply


@contextmanager
def _only_sleeper(call: Call) -> Iterator[None]:
    """Spares a second process the planning. The check of progress keeps it from applying."""
    from filelock import FileLock, Timeout

    lock = FileLock(call.site.home / f"sleep-{call.site.store.id}.lock", blocking=False)
    with suppress(Timeout):
        lock.acquire()
    call.gate.enforce(rules.starting_sleep(another_cycle=not lock.is_locked))
    try:
        yield
    finally:
        lock.release()


def render_undo(fields: Json) -> str:
    counts = ", ".join(
        f"{name}: {len(fields[name])}" for name in ("conflicts", "summaries", "rules")
    )
    return f"Undid the cycle of {fields['undone'][:19]}Z ({counts})."


def sleep_undo(call: Call, args: NoArguments) -> Apply:
    def apply(change: Change) -> Json:
        cycle = change.record(Cycle, "last")
        call.gate.enforce(rules.undoing_sleep(has_cycle=cycle is not None))
        assert cycle is not None
        return undo_cycle(change, cycle, call.at)

    return apply


def health_status(call: Call) -> Json:
    fields: Json = {"health": dict(vars(call.health.current()))}
    return fields | ({"conflict_prompt": PROMPT.label} if call.policy.judge else {})


def sleep_when_idle(host: Host) -> None:
    def give_way(_: str) -> None:
        if host.idle_seconds < IDLE_SECONDS:
            raise _Woken

    sleeper = Caller(name="sleep", channel="upkeep", progress=give_way)
    with host.reading(sleeper) as call:
        due = call.policy.sleep.when_idle and is_due(call.read, call.at)
    if due:
        host.call("sleep", caller=sleeper)

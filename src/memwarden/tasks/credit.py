"""A failure completes one task only.

Nobody says which failing test is meant for which task, so no test is ever assigned for good. A
task may be completed as long as it and all those before it can each be given a failure of its own.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from memwarden.call import Call
from memwarden.enforcement import Code
from memwarden.evidence.commands.checks import CheckRun
from memwarden.tasks.accepted.guard import tests_behind
from memwarden.tasks.board import Board
from memwarden.tasks.records import Credit, Failures, Progress
from memwarden.tasks.task import Status, Task
from memwarden.text.canonical import short_hash
from memwarden.text.display import shorten

SEE_IT_FAIL = (
    "With a test that fails without your change in place, call task_update with status `started`; "
    "then make it pass. Or set the task to `review` with a note, so that the person can decide."
)
_MOST_FAILURES = 200
_STOPPED_EARLY = re.compile(r"^!+ stopping after \d+ failures", re.MULTILINE)

Spell = tuple[str, str]
"""A test, and the completion that ended its failing. If it fails again, that is another spell."""


def failures_in(call: Call, run: CheckRun) -> Failures:
    report = run.report
    failed = report.failed if report else 1
    names = list(report.failures) if report else []
    unloaded = report is not None and len(names) < failed
    if report is None or unloaded or _STOPPED_EARLY.search(run.output):
        names += tests_behind(call, run, unloaded=unloaded)
    names += [f"{run.command} {n}" for n in range(min(failed, _MOST_FAILURES) - len(names))]
    # A test is `a/b.py::c` in its file, and `a.b.c` in a report.
    return {short_hash(re.sub(r"\.py::|::|/", ".", n)): call.at for n in names[:_MOST_FAILURES]}


def earn_credit(call: Call, board: Board, task: Task) -> Credit | None:
    """For a completion from red to green. Refuses if other tasks have used up its failures."""
    if task.is_being_repaired:
        return task.completion.credit if task.completion else None
    credits = _credits(call, task)
    if task.progress.red is None or any(sub.id in credits for sub in board.subtasks(task)):
        return None
    credit = Credit(failures=task.progress.red.failures, at=call.at)
    if rivals := _rivals(credit, credits):
        call.gate.refuse(
            Code.NEVER_FAILED,
            f"The check passes, but each failure that was seen for {task.id} has completed "
            f"another task ({_listed(rivals)}). A failure counts for one task only.",
            SEE_IT_FAIL,
        )
    return credit


def warn_if_shared(call: Call, board: Board, task: Task, failures: Failures) -> str:
    """What to tell an agent that starts more tasks than it has failing tests."""
    family = {task.parent, task.id, *(sub.id for sub in board.subtasks(task))}
    started = {
        other.id: Credit(failures=other.progress.red.failures, at=call.at)
        for other in board.tasks
        if other.status is Status.STARTED and other.progress.red and other.id not in family
    }
    rivals = _rivals(Credit(failures=failures, at=call.at), _credits(call, task) | started)
    if not rivals:
        return ""
    return (
        f" The same failures were recorded for {_listed(rivals)}, and each completes one task "
        "only. Write a failing test for this task, and set `started` again before you make it pass."
    )


def _credits(call: Call, but: Task) -> dict[str, Credit]:
    done = ((p.id, p.completion) for p in call.read.records(Progress) if p.id != but.id)
    return {id_: completion.credit for id_, completion in done if completion and completion.credit}


def _rivals(credit: Credit, others: Mapping[str, Credit]) -> list[str]:
    """The tasks that leave none of these failures free, however theirs are shared out."""
    ends: dict[str, list[str]] = {}
    for other in (credit, *others.values()):
        for test in other.failures:
            ends.setdefault(test, []).append(other.at)

    def spells(of: Credit) -> list[Spell]:
        return [
            (test, min((at for at in ends[test] if at >= seen), default=of.at))
            for test, seen in of.failures.items()
        ]

    wanted = {id_: spells(other) for id_, other in others.items()} | {"": spells(credit)}
    holders: dict[Spell, str] = {}
    for id_ in others:
        _seat(id_, wanted, holders, [])
    asked: list[str] = []
    return [] if _seat("", wanted, holders, asked) else asked


def _seat(
    task: str, wanted: Mapping[str, Sequence[Spell]], holders: dict[Spell, str], asked: list[str]
) -> bool:
    """An augmenting path: take a free spell, or one whose holder can move to another."""
    for spell in sorted(wanted[task], key=holders.__contains__):
        if (holder := holders.get(spell)) is not None:
            if holder in asked:
                continue
            asked.append(holder)
            if not _seat(holder, wanted, holders, asked):
                continue
        holders[spell] = task
        return True
    return False


def _listed(ids: Iterable[str]) -> str:
    return shorten(", ".join(ids), 200)

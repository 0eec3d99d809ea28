"""What hooks need in order to tell an agent's edits of the task file from a person's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from memwarden.call import Call
from memwarden.enforcement import Blocked
from memwarden.ledger.change import Change
from memwarden.store.models import Record
from memwarden.tasks.board import lock_board, read_board, save
from memwarden.tasks.edits import Edit, Rewrite
from memwarden.tasks.file import read_document
from memwarden.tasks.identity import wording
from memwarden.tasks.markdown import Item
from memwarden.tasks.task import Status, Task
from memwarden.text.canonical import short_hash

Survey = Mapping[str, bool]
"""Hashes of each task line, and of it with its check, mapped to whether its box is ticked."""


@dataclass(frozen=True)
class AgentEdits:
    call: Call
    written: list[Task]
    """Lines that the agent added, reworded, or relieved of "(proposed)"."""
    forged: list[Task]
    rechecked: list[Task]
    """Tasks whose check line the agent wrote, on those lines or on older ones."""

    @property
    def proposed(self) -> list[Task]:
        """Subtasks share their parent's approval."""
        return [task for task in self.written if task.parent is None]

    def apply(self, change: Change) -> None:
        """Mark the lines "(proposed)" in the file, and make the forged ticks `unverified`."""
        if not (self.written or self.forged or self.rechecked):
            return
        board = lock_board(self.call, change)
        records: list[Record] = []
        written = {task.id for task in self.written}
        for task in _still_there(self.rechecked, board.by_id):
            agents = task.known.agents_check or task.id in written
            blame = {"agents_check": agents, "check_from_agent": task.check}
            records.append(task.known.model_copy(update=blame))
        for task in _still_there(self.forged, board.by_id):
            records.append(task.progress.but(forged_on=board.branch))
        edits: list[Edit] = [
            Rewrite(place=board.place(task), id=task.id, proposed=True)
            for task in _still_there(self.proposed, board.by_id)
            if not task.item.proposed
        ]
        try:
            save(self.call, change, board, records, edits)
        except Blocked:
            # The agent must not escape the rest by leaving the file read-only or conflicted.
            save(self.call, change, board, records)


def survey(call: Call, raw: bytes | None = None) -> dict[str, bool]:
    """Of the task file now, or of another version of it. Empty if it cannot be read."""
    try:
        document = read_board(call).document if raw is None else read_document(raw)
    except Blocked:
        return {}
    return {mark: item.ticked for item, *marks in _marks(document.items) for mark in marks}


def agent_wrote(call: Call, known: Sequence[Survey]) -> AgentEdits:
    """What is in the file now that no known version had and the server did not put there."""
    try:
        board = read_board(call)
    except Blocked:
        return AgentEdits(call, [], [], [])
    written, forged, rechecked = [], [], []
    for task, (item, line, checked) in zip(board.tasks, _marks(board.document.items), strict=True):
        seen = [version[line] for version in known if line in version]
        if not (
            seen
            or item.proposed
            or task.known.written == wording(item.title, item.parent is not None)
        ):
            written.append(task)
            rechecked.append(task)
        elif seen and not any(checked in version for version in known):
            rechecked.append(task)
        backed = task.completion is not None and not task.completion.reopened
        if item.ticked and not (any(seen) or backed):
            forged.append(task)
    return AgentEdits(call, written, forged, rechecked)


def person_wrote(call: Call, before: Survey) -> None:
    """Accept the check lines that have changed since `before`, when no agent was at work."""
    try:
        board = read_board(call)
    except Blocked:
        return
    for task, (item, _, checked) in zip(board.tasks, _marks(board.document.items), strict=True):
        theirs = checked not in before and not item.proposed and not board.problem
        agents = task.check is not None and task.check == task.known.check_from_agent
        if theirs and not agents and (task.check_changed or task.known.agents_check):
            call.pending.keep(task.known.accepting(task.check, board.branch))


def left_started(call: Call) -> list[Task]:
    """Tasks still `started` after this session's completion or claim of them was refused."""
    try:
        tasks = read_board(call).tasks
    except Blocked:
        return []
    session = call.session.id
    return [t for t in tasks if t.status is Status.STARTED and t.progress.refused_in == session]


def _marks(items: Iterable[Item]) -> Iterator[tuple[Item, str, str]]:
    counts: Counter[str] = Counter()
    for item in items:
        name = f"{wording(item.title, item.parent is not None)}\n{item.proposed}"
        counts[name] += 1
        line = f"{name}\n{counts[name]}"
        yield item, short_hash(line), short_hash(f"{line}\n{item.check}")


def _still_there(tasks: Iterable[Task], now: Mapping[str, Task]) -> list[Task]:
    return [now[task.id] for task in tasks if task.id in now]


class Authors:
    def __init__(self, call: Any) -> None:
        self._call = call

    def survey(self, raw: bytes | None = None) -> dict[str, bool]:
        return survey(self._call, raw)

    def agent_wrote(self, known: Sequence[Survey]) -> AgentEdits:
        return agent_wrote(self._call, known)

    def person_wrote(self, before: Survey) -> None:
        person_wrote(self._call, before)

"""This tree's tasks: the file's lines, joined with what the store knows about them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, partial
from typing import TypeVar

from memwarden.call import Call
from memwarden.enforcement import Blocked
from memwarden.enforcement.failures import NotFound
from memwarden.evidence.tree import tree_digest
from memwarden.ledger.change import Change
from memwarden.store.models import Record
from memwarden.tasks import file
from memwarden.tasks.branches import current_branch, file_at
from memwarden.tasks.edits import Edit, Place
from memwarden.tasks.identity import History, identify
from memwarden.tasks.markdown import Document, Item
from memwarden.tasks.records import Intent, Known, LastLook, Progress
from memwarden.tasks.sight import known_after_sight, progress_after_sight
from memwarden.tasks.task import Status, Task
from memwarden.text.display import shorten

R = TypeVar("R", bound=Record)


class Authority(StrEnum):
    AUTHORIZED = "authorized"
    CREATE_ALLOWED = "create_allowed"
    UNAUTHORIZED = "unauthorized"


@dataclass(frozen=True)
class Board:
    raw: bytes
    document: Document
    branch: str
    tasks: list[Task] = field(default_factory=list)

    @property
    def authority(self) -> Authority:
        if not self.tasks:
            return Authority.CREATE_ALLOWED
        workable = any(t.status not in (Status.PROPOSED, Status.DONE) for t in self.tasks)
        return Authority.AUTHORIZED if workable else Authority.UNAUTHORIZED

    @property
    def problem(self) -> str | None:
        return file.conflict_in(self.document)

    @cached_property
    def by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    def require(self, task_id: str) -> Task:
        if (task := self.by_id.get(task_id)) is None:
            reason = f"There is no task {shorten(task_id, 60)!r} in this tree's task file."
            raise NotFound(reason, "Use an id from task_list.")
        return task

    def subtasks(self, task: Task) -> list[Task]:
        """At any depth."""
        start, stop = (
            bisect_left(self.tasks, line, key=lambda other: other.item.line)
            for line in (task.item.line + 1, task.item.end)
        )
        return self.tasks[start:stop]

    def place(self, task: Task) -> Place:
        return Place.of(task.item, self.document)


def read_board(call: Call) -> Board:
    """Never rewrites the file. What is seen for the first time is stored with this call."""
    if call.read.change:
        return _look_and_store(call, call.read.change)
    while True:
        # A write between reading the file and reading its records would teach something false.
        last_write = call.read.record(Intent, call.site.worktree)
        board, news = _look(call)
        if not news or last_write == call.read.record(Intent, call.site.worktree):
            break
    for record in news:
        call.pending.keep(record)
    return board


def read_authority(call: Call) -> Authority:
    """As `read_board` gives it, but mostly from the file alone: an empty box is never done."""
    items = file.read_document(file.load(call)).items
    if any(not item.ticked and not item.awaits_approval for item in items):
        return Authority.AUTHORIZED
    return read_board(call).authority if items else Authority.CREATE_ALLOWED


def remember_tasks(call: Call) -> None:
    """Take first sight of the check lines. A file that cannot be read is task_list's to report."""
    with suppress(Blocked):
        read_board(call)


def lock_board(call: Call, change: Change) -> Board:
    """The board as it is now, which no other process can change before this call commits."""
    file.lock(call, change)
    return _look_and_store(call, change)


def save(
    call: Call, change: Change, board: Board, records: Iterable[Record], edits: Sequence[Edit] = ()
) -> Board:
    """Change a locked board, and return it as it will be."""
    if edits:
        file.stage(call, change, board.raw, edits)
    for record in records:
        change.record(type(record), record.id)  # reports one deleted behind the gate
        change.put(record)
    return _look_and_store(call, change)


def _look_and_store(call: Call, change: Change) -> Board:
    board, news = _look(call)
    for record in news:
        change.put(record)
    return board


def _look(call: Call) -> tuple[Board, list[Record]]:
    """The board, and the records that are new or changed for having seen it."""
    raw = file.load(call)
    branch = call.site.own_branch(current_branch(call.project))
    board = Board(raw, file.read_document(raw), branch)
    known, progress = _records(call, Known), _records(call, Progress)
    last = _records(call, LastLook).get(call.site.worktree)
    finished = {id_ for id_, p in progress.items() if p.completion and not p.completion.reopened}
    history = History(known, finished, _last_seen(call, board, last))
    matches = identify(board.document.items, history)
    ids: dict[Item | None, str] = {item: match.id for item, match in matches.items()}
    news: list[Record] = []
    for item, match in matches.items():
        stored = progress.get(match.id) or Progress(id=match.id)
        earlier = stored if match.id in progress else _inherited(progress, stored, match.known)
        task = Task(
            id=match.id,
            parent=ids.get(item.parent),
            item=item,
            known=known_after_sight(call, item, match, board.branch),
            progress=progress_after_sight(item, earlier, board.branch),
            branch=board.branch,
            tree_now=partial(_tree_now, call),
        )
        board.tasks.append(task)
        if match.id not in known:
            call.read.record(Known, match.id)  # reports a record deleted behind the gate
        if task.known != known.get(match.id):
            news.append(task.known)
        if task.progress != stored:
            news.append(task.progress)
    look = LastLook(id=call.site.worktree, branch=board.branch, tasks=list(ids.values()))
    if look != last and (last or ids):
        news.append(look)
    # Both sides of a conflict are in the file at once, and neither is yet anyone's word.
    return board, [] if board.problem else news


def _tree_now(call: Call) -> str | None:
    with suppress(Blocked):  # tasks are listed even where git refuses the repository
        return call.once(_tree_now, partial(tree_digest, call))
    return None


def _records(call: Call, model: type[R]) -> dict[str, R]:
    """With those that this call is about to store."""
    pending = [] if call.read.change else call.pending.kept
    records = (*call.read.records(model), *(r for r in pending if isinstance(r, model)))
    return {record.id: record for record in records}


def _inherited(progress: dict[str, Progress], blank: Progress, known: Known | None) -> Progress:
    """A line that arrives with an id comment from another clone keeps what was done here."""
    earlier = progress.get(known.id) if known else None
    return earlier.but(id=blank.id, completion=None) if earlier else blank


def _last_seen(call: Call, board: Board, last: LastLook | None) -> list[str]:
    if last is None:
        return []
    project = call.project
    if last.branch != board.branch:
        committed = file_at(project, "HEAD", project.tasks_path.name) or b""
        if committed.splitlines() == board.raw.splitlines():
            return []  # another branch's list is not a rewording of this one's
    return last.tasks

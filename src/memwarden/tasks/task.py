"""A task, whose status follows from its line and its records, and the board of all tasks."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from memwarden.enforcement.failures import NotFound
from memwarden.enforcement.tasks import Basis
from memwarden.enforcement.tasks import Status as Status
from memwarden.store.models import Json
from memwarden.tasks.edits import Place
from memwarden.tasks.file import conflict_in
from memwarden.tasks.identity import title_key
from memwarden.tasks.markdown import Document, Item
from memwarden.tasks.records import Completion, Known, Pass, Progress
from memwarden.text.canonical import short_hash
from memwarden.text.display import shorten


@dataclass(frozen=True)
class Task:
    id: str
    parent: str | None
    item: Item
    known: Known
    progress: Progress
    branch: str
    tree_now: Callable[[], str | None] = field(compare=False)
    """Asked only when a done task is described, since it reads the whole tree."""

    @property
    def title(self) -> str:
        return self.item.title

    @property
    def check(self) -> str | None:
        return self.item.check

    @property
    def note(self) -> str | None:
        return self.progress.note

    @property
    def check_changed(self) -> bool:
        return not self.known.accepts(self.check, self.branch)

    @property
    def check_difference(self) -> str:
        """From the accepted check line to this one. Empty if this one is accepted."""
        sides = (("-", self.known.check), ("+", self.check)) if self.check_changed else ()
        return "\n".join(f"{sign} check: `{check}`" for sign, check in sides if check)

    @property
    def check_line_id(self) -> str:
        """The id under which `review` lists the check line, in this wording only."""
        return f"{self.id}.{short_hash(self.check or '')[:6]}"

    @property
    def completion(self) -> Completion | None:
        """The recorded completion, if it is of this very line: not of a copy or a rewording."""
        done = self.progress.completion
        same = done and (done.title, done.check) == (title_key(self.title), self.check)
        return done if same and self.item.stamp == self.id else None

    @property
    def is_being_repaired(self) -> bool:
        """It was done until it regressed. One failure can do that to many tasks."""
        was_done = self.completion is not None or self.check is None
        return was_done and self.progress.forged_on is None and self._has_regressed

    @property
    def _has_regressed(self) -> bool:
        return self.branch in self.progress.regressed_on

    @cached_property
    def status(self) -> Status:
        if self.item.awaits_approval:
            return Status.PROPOSED
        status = self._status_of_tick() if self.item.ticked else Status.OPEN
        said = self.progress.said if self.progress.said_of_tick == self.item.ticked else None
        return Status(said) if said and status is not Status.DONE else status

    @property
    def basis(self) -> Basis | None:
        if self.status is not Status.DONE:
            return None
        return self.completion.basis if self.completion else Basis.OPERATOR

    def _status_of_tick(self) -> Status:
        if self._has_regressed:
            return Status.REGRESSED
        if self.progress.forged_on is not None:
            return Status.UNVERIFIED
        needs_no_run = self.check is None and not self.check_changed and not self.item.check_fault
        return Status.DONE if self.completion or needs_no_run else Status.UNVERIFIED

    def describe(self) -> Json:
        optional = {"basis": self.basis and self.basis.value, "note": self.note}
        fields: Json = {
            "id": self.id,
            "title": self.title,
            "check": self.check,
            "status": self.status.value,
            "parent": self.parent,
            "section": self.item.section,
        } | {name: value for name, value in optional.items() if value}
        if self.check_changed:
            fields["accepted_check"] = self.known.check
        return fields | self._describe_pass()

    @property
    def last_pass(self) -> Pass | None:
        if self.status is Status.DONE:
            return self.completion.passed if self.completion else None
        return self.progress.held

    def _describe_pass(self) -> Json:
        passed = self.last_pass
        fields: Json = {"flags": [flag.model_dump() for flag in passed.flags] if passed else []}
        if passed and passed.own_tests:
            fields["own_tests"] = passed.own_tests
        if passed and self.status is Status.DONE:
            fields |= {"passed_at": passed.at, "passed_tree": passed.tree}
            if now := self.tree_now():
                fields["tree_changed"] = now != passed.tree
        return fields


class Authority(StrEnum):
    AUTHORIZED = "authorized"
    CREATE_ALLOWED = "create_allowed"
    UNAUTHORIZED = "unauthorized"


@dataclass(frozen=True)
class Board:
    """The task file at one moment, with each of its lines joined to that task's records."""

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
        return conflict_in(self.document)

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

    def open_subtasks(self, task: Task) -> str:
        """As a refusal lists them."""
        waiting = (t for t in self.subtasks(task) if t.status is not Status.DONE)
        return shorten(", ".join(f"{t.id} ({t.status})" for t in waiting), 500)

    def proposed_parent(self, task: Task) -> str | None:
        is_proposed = task.parent and self.require(task.parent).status is Status.PROPOSED
        return task.parent if is_proposed else None

    def place(self, task: Task) -> Place:
        return Place.of(task.item, self.document)

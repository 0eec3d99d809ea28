"""What the store keeps about tasks. A status is never among it: branches share the store."""

from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from memwarden.enforcement.completion import Basis as Basis
from memwarden.store.models import Record
from memwarden.tasks.edits import Edit


class Known(Record):
    """A task as it was accepted: at first sight, by approval, or from upstream."""

    kind: ClassVar[str] = "task"

    titles: list[str]
    """Every title that it has had, folded; the present one is last."""
    parent: str | None
    section: str | None
    check: str | None
    checks_by_branch: dict[str, str | None] = {}
    """A branch keeps the check that was accepted on it when another branch gets a new one."""
    agents_check: bool = False
    """No person is known to have chosen the check, so it counts only from red to green."""
    check_from_agent: str | None = None
    """The last check that an agent is known to have written: never credited to a person."""
    proposed: bool = False
    draft: bool = False
    """Proposed since it was first seen, so its check line may still change freely."""
    written: str | None = None
    """Its wording, once the server has itself written the line with no "(proposed)"."""
    seen_on: str | None = None
    """The commit that was checked out when it was first seen."""
    seen_open: bool = False

    def accepting(self, check: str | None, branch: str, *, agents: bool = False) -> "Known":
        by_branch = self.checks_by_branch | {branch: check}
        changes = {"check": check, "checks_by_branch": by_branch, "agents_check": agents}
        return self.model_copy(update=changes)

    def accepts(self, check: str | None, branch: str) -> bool:
        return check in (self.check, self.checks_by_branch.get(branch, self.check))


class Red(BaseModel):
    """The last run in which the check failed. If that was on the base, it needs no repeat."""

    command: str
    tree: str


class Began(BaseModel):
    """When a task was first started or tried."""

    worktree: str
    at: str
    commit: str | None
    """Where that session began, if the worktree's base had been left behind by then."""


class Flagged(BaseModel):
    kind: str
    where: str
    text: str


class Pass(BaseModel):
    """A run in which a task's check passed, and what a person should know about the change."""

    at: str
    tree: str
    flags: list[Flagged] = []
    own_tests: list[str] = []


class Completion(BaseModel):
    basis: Basis
    title: str
    check: str | None
    command: str | None = None
    branch: str
    passed: Pass | None = None
    reopened: bool = False
    """The box has been seen empty since, on that branch."""


class Progress(Record):
    kind: ClassVar[str] = "task_progress"
    grants_authority: ClassVar[bool] = True

    said: Literal["started", "blocked", "review"] | None = None
    said_of_tick: bool = False
    """Whether the box was ticked then: a person who flips it has overruled what was said."""
    note: str | None = None
    started_in: str | None = None
    refused_in: str | None = None
    """The session whose last completion or claim of this task was refused."""
    began: Began | None = None
    red: Red | None = None
    left_on: str | None = None
    """The tree when its completion was last refused, or it was handed over."""
    held: Pass | None = None
    """The last completion, if it was refused although the check passed."""
    completion: Completion | None = None
    regressed_on: list[str] = []
    forged_on: str | None = None
    """The branch on which a hook saw an agent tick the box."""

    def but(self, **changes: object) -> "Progress":
        return self.model_copy(update=changes)


class LastLook(Record):
    """The ids in one worktree's file, for telling a reworded line from a new one."""

    kind: ClassVar[str] = "task_file"

    branch: str
    tasks: list[str]


class Intent(Record):
    """The last committed change to one worktree's file."""

    kind: ClassVar[str] = "task_intent"
    grants_authority: ClassVar[bool] = True

    staged: str = Field(pattern=r"^[\w.-]+$")
    """A file beside the task file. It exists only until the change has been made."""
    steps: list[list[Edit]]
    """Each is made on the result of the one before."""

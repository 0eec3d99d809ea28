"""What is stored. Committed files need only their commit; others are kept as text."""

from typing import ClassVar

from memwarden.store.models import Record

FIRST_SIGHT = "first"


class FirstSight(Record):
    kind: ClassVar[str] = "accepted_first_sight"
    commit: str | None
    branch: str
    worktree: str
    seen_by: str = ""
    """The public key of the developer whose tree it was."""
    tips: dict[str, str]
    files: dict[str, str | None]
    """Watched files that differed from `commit`: the blob id, or None for a deleted one."""


class AcceptedVersion(Record):
    """A file as it was accepted later. One is kept for each branch and value of `own`."""

    kind: ClassVar[str] = "accepted_version"
    grants_authority: ClassVar[bool] = True
    path: str
    blob: str | None
    own: bool
    """No person vouches for it. It is run beside the vouched version, never in its place."""
    branch: str
    commit: str | None
    committed: bool
    upstream_base: str | None
    order: int


class AcceptedText(Record):
    """Its id is the blob id. Secrets are redacted."""

    kind: ClassVar[str] = "accepted_text"
    text: str


class BaseText(AcceptedText):
    """An uncommitted file of one worktree's base. It goes once that base has moved on."""

    kind: ClassVar[str] = "task_base_text"

    @staticmethod
    def id_for(worktree: str, blob: str) -> str:
        return f"{worktree}.{blob[:40]}"


class ChangeRequest(Record):
    """One worktree's differences that wait for the operator."""

    kind: ClassVar[str] = "accepted_change_request"
    grants_authority: ClassVar[bool] = True
    item: str
    """The id to approve. It changes with the files, so no approval covers what was not shown."""
    versions: list[AcceptedVersion]
    diffs: dict[str, str]
    root: str
    task: str | None = None
    """The task whose completion it held up, which an approval tries again."""

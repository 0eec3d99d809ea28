"""Read the task file, and change it together with the ledger entry or not at all.

The new content is staged beside the file, the transaction records that intent, and the rename
follows the commit. If the process dies in between, the next reader finishes the rename.
"""

import os
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, reduce
from pathlib import Path

from memwarden.enforcement import Blocked, limits
from memwarden.enforcement import tasks as rules
from memwarden.enforcement.failures import FileUnreadable, LimitExceeded
from memwarden.enforcement.gate import UNWAIVED
from memwarden.ledger.change import Change
from memwarden.ledger.reader import Reader
from memwarden.project.files import TEMPORARY_PREFIX
from memwarden.project.layout import Project
from memwarden.reading.encoding import TwoEncodings, decode
from memwarden.tasks.edits import Edit, edited
from memwarden.tasks.markdown import Document, Item, parse
from memwarden.tasks.records import Intent

_STAGED = f"{TEMPORARY_PREFIX}tasks-"
_LOCK_SECONDS = 30
_SAVES_TO_OUTLAST = 20


class TaskFile:
    """One task file, during one call."""

    def __init__(self, project: Project, read: Reader, worktree: str) -> None:
        self._project, self._read, self._worktree = project, read, worktree
        self._locked = self._committed = False
        self._intent: Intent | None = None
        self._content: bytes | None = None
        """What the file will hold once this call commits."""

    @property
    def name(self) -> str:
        return self._project.tasks_path.name

    def last_write(self) -> Intent | None:
        return self._read.record(Intent, self._worktree)

    def load(self) -> bytes:
        """Empty if there is no file."""
        if self._content is not None:
            return self._content
        if not self._locked and self._unfinished():
            with self._lock():
                self._recover()
        return _read(self._project.tasks_path)

    def lock(self, change: Change) -> None:
        """Keep other processes out until this call's rename is over."""
        if not self._locked:
            change.held.enter_context(self._lock())
            self._locked = True
            self._recover()

    def stage(self, change: Change, before: bytes, edits: Sequence[Edit]) -> None:
        """Needs `lock`. All that one transaction stages is renamed into place at once."""
        path = self._target()
        require_resolved(read_document(before))
        is_inside = path.is_relative_to(self._project.root)
        UNWAIVED.enforce(rules.task_file_in_project(self.name, is_inside))
        # A rename would replace a read-only file, and root may write to any.
        if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
            raise _unwritable(path, "it is read-only")
        content = edited(before, edits)
        _require_size(path, len(content))
        with _writing(path):
            intent = self._intent or self._begin(change, path)
            _write(path.with_name(intent.staged), content, like=path)
        self._intent = change.put(intent.model_copy(update={"steps": [*intent.steps, [*edits]]}))
        self._content = content

    def _begin(self, change: Change, path: Path) -> Intent:
        staged = path.with_name(_STAGED + secrets.token_hex(8))

        def discard_unless_committed() -> None:
            if not self._committed:
                staged.unlink(missing_ok=True)

        def finish(_: object) -> None:
            self._committed = True
            if self._intent is not None:
                _finish(path, self._intent)

        # Under the lock, any other staged file is from a transaction that never committed.
        for orphan in path.parent.glob(f"{_STAGED}*"):
            orphan.unlink()
        change.held.callback(discard_unless_committed)
        change.after_commit(finish)
        return Intent(id=self._worktree, staged=staged.name, steps=[])

    def _target(self) -> Path:
        return Path(os.path.realpath(self._project.tasks_path))

    @contextmanager
    def _lock(self) -> Iterator[None]:
        from filelock import FileLock, Timeout  # it loads asyncio, which readers do not need

        self._project.state_dir.mkdir(parents=True, exist_ok=True)
        held = FileLock(self._project.state_dir / f"tasks-{self._worktree}.lock")
        try:
            held.acquire(timeout=_LOCK_SECONDS)
        except Timeout:
            reason = f"Another process has held the task file for {_LOCK_SECONDS} seconds."
            raise FileUnreadable(reason, "Call again.") from None
        try:
            yield
        finally:
            held.release()

    def _unfinished(self) -> Intent | None:
        intent = self.last_write()
        return intent if intent and self._target().with_name(intent.staged).exists() else None

    def _recover(self) -> None:
        if intent := self._unfinished():
            _finish(self._target(), intent)


@lru_cache(maxsize=4)
def read_document(raw: bytes) -> Document:
    try:
        text = decode(raw).text
    except TwoEncodings as error:
        raise FileUnreadable(f"The task file cannot be read: {error}.") from None
    if "\0" in text:
        raise FileUnreadable(
            "The task file holds NUL bytes: it is not text, or part of it is UTF-16. "
            "Save all of it as UTF-8."
        )
    return parse(text)


def conflict_in(document: Document) -> str | None:
    if document.conflict is None:
        return None
    return f"The task file has an unresolved merge conflict at line {document.conflict}."


def require_resolved(document: Document) -> None:
    if conflict := conflict_in(document):
        raise FileUnreadable(conflict, "Resolve the conflict, then call again.")


def items_in(raw: bytes | None) -> list[Item]:
    """Of a committed version of the file. An absent or unreadable one has none."""
    if raw is not None and len(raw) <= limits.TASK_FILE_BYTES:
        with suppress(Blocked):
            return read_document(raw).items
    return []


def _finish(path: Path, intent: Intent) -> None:
    """Makes the edits on the file as it is now, which a person may have saved since."""
    staged = path.with_name(intent.staged)
    with _writing(path):
        for _ in range(_SAVES_TO_OUTLAST):
            current = _read(path)
            read_document(current)  # says so if it cannot be decoded
            if (content := reduce(edited, intent.steps, current)) != staged.read_bytes():
                _write(staged, content, like=path)
            if _read(path) == current:
                staged.replace(path)
                return
    raise FileUnreadable(f"{path.name} keeps changing.", "Call again.")


def _read(path: Path) -> bytes:
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            raise FileUnreadable(f"{path.name} is not a regular file.")
        _require_size(path, found.st_size)
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        reason = f"{path.name} cannot be read: {error.strerror}."
        raise FileUnreadable(reason) from None


def _require_size(path: Path, size: int) -> None:
    if size > limits.TASK_FILE_BYTES:
        raise LimitExceeded(
            f"The limit for {path.name} is {limits.TASK_FILE_BYTES // limits.MIB} MiB.",
            "Ask the person to move finished tasks to another file.",
        )


def _write(staged: Path, content: bytes, like: Path) -> None:
    with staged.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    with suppress(FileNotFoundError):
        staged.chmod(stat.S_IMODE(like.stat().st_mode))


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(path, error.strerror or type(error).__name__) from None


def _unwritable(path: Path, cause: str) -> Blocked:
    reason = f"{path.name} cannot be written: {cause}."
    return FileUnreadable(reason, "Ask the person to make it writable.")

"""Read the task file, and change it together with the ledger entry or not at all.

The new content is staged beside the file, the transaction records that intent, and the rename
follows the commit. If the process dies in between, the next reader finishes the rename.
"""

import os
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, reduce
from pathlib import Path

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code, limits
from memwarden.enforcement.failures import FileUnreadable, LimitExceeded
from memwarden.ledger.change import Change
from memwarden.project.files import TEMPORARY_PREFIX
from memwarden.tasks.edits import Edit, edited
from memwarden.tasks.markdown import Document, parse
from memwarden.tasks.records import Intent
from memwarden.text.encoding import decode

_STAGED = f"{TEMPORARY_PREFIX}tasks-"
_LOCK_SECONDS = 30
_SAVES_TO_OUTLAST = 20


@dataclass
class _Transaction:
    locked: bool = False
    intent: Intent | None = None
    content: bytes | None = None
    """What the file will hold once this call commits."""
    committed: bool = False


def load(call: Call) -> bytes:
    """Empty if there is no file."""
    transaction = _transaction(call)
    if transaction.content is not None:
        return transaction.content
    if not transaction.locked and _unfinished(call):
        with _lock(call):
            _recover(call)
    return _read(call.project.tasks_path)


def lock(call: Call, change: Change) -> None:
    """Keep other processes out until this call's rename is over."""
    transaction = _transaction(call)
    if not transaction.locked:
        change.held.enter_context(_lock(call))
        transaction.locked = True
        _recover(call)


def stage(call: Call, change: Change, before: bytes, edits: Sequence[Edit]) -> None:
    """Needs `lock`. All that one transaction stages is renamed into place at once."""
    transaction, path = _transaction(call), _target(call)
    _require_writable(call, path, read_document(before))
    content = edited(before, edits)
    _require_size(path, len(content))
    with _writing(path):
        intent = transaction.intent or _begin(call, change, path)
        _write(path.with_name(intent.staged), content, like=path)
    transaction.intent = change.put(intent.model_copy(update={"steps": [*intent.steps, [*edits]]}))
    transaction.content = content


def _begin(call: Call, change: Change, path: Path) -> Intent:
    transaction = _transaction(call)
    staged = path.with_name(_STAGED + secrets.token_hex(8))

    def discard_unless_committed() -> None:
        if not transaction.committed:
            staged.unlink(missing_ok=True)

    def finish(_: object) -> None:
        transaction.committed = True
        if transaction.intent is not None:
            _finish(path, transaction.intent)

    # Under the lock, any other staged file is from a transaction that never committed.
    for orphan in path.parent.glob(f"{_STAGED}*"):
        orphan.unlink()
    change.held.callback(discard_unless_committed)
    change.after_commit(finish)
    return Intent(id=call.site.worktree, staged=staged.name, steps=[])


@lru_cache(maxsize=4)
def read_document(raw: bytes) -> Document:
    try:
        text = decode(raw).text
    except UnicodeDecodeError as error:
        reason = f"The task file is marked as {error.encoding}, but byte {error.start} is not."
        raise FileUnreadable(reason) from None
    if "\0" in text:
        raise FileUnreadable("The task file is not text: it holds NUL bytes.")
    return parse(text)


def conflict_in(document: Document) -> str | None:
    if document.conflict is None:
        return None
    return f"The task file has an unresolved merge conflict at line {document.conflict}."


def require_resolved(document: Document) -> None:
    if conflict := conflict_in(document):
        raise FileUnreadable(conflict, "Resolve the conflict, then call again.")


def _transaction(call: Call) -> _Transaction:
    return call.once(_Transaction, _Transaction)


def _target(call: Call) -> Path:
    return Path(os.path.realpath(call.project.tasks_path))


@contextmanager
def _lock(call: Call) -> Iterator[None]:
    from filelock import FileLock, Timeout  # it loads asyncio, which readers do not need

    call.project.state_dir.mkdir(parents=True, exist_ok=True)
    held = FileLock(call.project.state_dir / f"tasks-{call.site.worktree}.lock")
    try:
        held.acquire(timeout=_LOCK_SECONDS)
    except Timeout:
        reason = f"Another process has held the task file for {_LOCK_SECONDS} seconds."
        raise FileUnreadable(reason, "Call again.") from None
    try:
        yield
    finally:
        held.release()


def _unfinished(call: Call) -> Intent | None:
    intent = call.read.record(Intent, call.site.worktree)
    return intent if intent and _target(call).with_name(intent.staged).exists() else None


def _recover(call: Call) -> None:
    if intent := _unfinished(call):
        _finish(_target(call), intent)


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


def _require_writable(call: Call, path: Path, document: Document) -> None:
    require_resolved(document)
    if not path.is_relative_to(call.project.root):
        raise Blocked(
            Code.PATH_OUTSIDE_PROJECT,
            f"{call.project.tasks_path.name} is a link to a file outside the project.",
            "Ask the person to keep the task file in the project.",
        )
    # A rename would replace a read-only file, and root may write to any.
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise _unwritable(path, "it is read-only")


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

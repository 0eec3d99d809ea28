"""What each file was before `init`, so that `uninstall` can give it back byte for byte."""

import hashlib
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from memwarden.clients.install.changes import Change, Target, real_path
from memwarden.project.files import find_home, private_folder, write_atomically
from memwarden.project.layout import Project


class _Original(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    contents: bytes | None
    written: str
    """The digest of what `init` left. Any other contents mean that someone has edited the file."""


class Journal(BaseModel):
    """Kept in the user's state folder, as client settings may hold other servers' tokens."""

    files: dict[Path, _Original] = {}
    folders: set[Path] = set()

    @classmethod
    def load(cls, project: Project) -> "Journal":
        try:
            return cls.model_validate_json(_place(project).read_bytes())
        except (OSError, ValidationError):
            return cls()  # Our entries can still be taken out one by one.

    def save(self, project: Project) -> None:
        place = _place(project)
        if self.files or self.folders:
            private_folder(find_home())
            write_atomically(place, self.model_dump_json().encode(), mode=0o600)
        else:
            place.unlink(missing_ok=True)

    def original(self, target: Target, current: bytes | None) -> bytes | None:
        """The file as it would be had `init` never run."""
        known = self.files.get(real_path(target.path))
        if known and current is not None and known.written == _digest(current):
            current = known.contents
        return target.removed_from(current)

    def remember(self, target: Target, change: Change) -> None:
        if change.after is None or change.after == change.before:
            return
        contents = self.original(target, change.before)
        written = _digest(change.after)
        self.files[real_path(target.path)] = _Original(contents=contents, written=written)
        self.folders |= {folder for folder in change.path.parents if not folder.exists()}

    def forget(self, path: Path) -> None:
        self.files.pop(real_path(path), None)

    def remove_empty_folders(self) -> None:
        for folder in sorted(self.folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        self.folders = {folder for folder in self.folders if folder.exists()}


def _place(project: Project) -> Path:
    return find_home() / "installs" / f"{_digest(bytes(project.root))[:24]}.json"


def _digest(raw: bytes) -> str:
    return hashlib.sha256(raw).hexdigest()

"""A file's bytes by blob id: from git where it was committed, and otherwise from the store."""

import tempfile
from pathlib import Path

from memwarden.call import Call
from memwarden.enforcement import limits
from memwarden.evidence.commands.recipes import as_text
from memwarden.evidence.tree import file_ids
from memwarden.tasks.accepted import history
from memwarden.tasks.accepted.records import AcceptedText, BaseText
from memwarden.text.canonical import sha256
from memwarden.text.secrets import redact

_LFS_POINTER = b"version https://git-lfs"


class Contents:
    def __init__(self, call: Call) -> None:
        self._call, self._project, self._ids = call, call.project, file_ids(call)
        self._found = call.once(Contents, dict[str, bytes | None])

    def now(self, path: str) -> bytes | None:
        try:
            place = self._project.root / path
            return place.read_bytes() if place.is_file() else None
        except OSError:
            return None

    def exact(self, blob: str) -> bytes | None:
        """None if it was not kept, or not as it was: a secret was taken out, or a purge came."""
        raw = self.nearest(blob)
        if raw is None or raw.startswith(_LFS_POINTER):
            return None
        forms = raw, raw.replace(b"\n", b"\r\n")
        return next((form for form in forms if self._ids.of_bytes(form) == blob), None)

    def nearest(self, blob: str) -> bytes | None:
        """Good enough to show a difference, but not to run."""
        if self._found.get(blob) is None:
            self._found[blob] = history.read_blob(self._project, blob) or self._stored(blob)
        return self._found[blob]

    def is_checkout_of(self, path: str, blob: str) -> bool:
        """Whether the file differs from the blob only by what git does as it checks one out."""
        place, raw = self._project.root / path, self.now(path)
        if place.is_symlink():
            return self._ids.of_bytes(bytes(place.readlink())) == blob
        if raw is None:
            return False
        if self._ids.of_bytes(raw.replace(b"\r\n", b"\n")) == blob:
            return True
        pointer = self.nearest(blob) or b""
        return pointer.startswith(_LFS_POINTER) and sha256(raw).encode() in pointer

    def merged(self, ours: str, common: str | None, theirs: str) -> bytes | None:
        """None if the two sides conflict."""
        with tempfile.TemporaryDirectory(prefix="memwarden-merge-") as folder:
            files = [Path(folder, name) for name in ("ours", "common", "theirs")]
            for file, blob in zip(files, (ours, common, theirs), strict=True):
                if (raw := self.exact(blob) if blob else b"") is None:
                    return None
                file.write_bytes(raw)
            return self._project.git("merge-file", "--stdout", *map(str, files))

    def storable(self, path: str) -> str | None:
        """The file's text with secrets redacted. None for a large or a binary one."""
        place = self._project.root / path
        raw = self.now(path) if place.is_file() and place.stat().st_size <= limits.MIB else None
        if raw is None:
            return None
        try:
            text = raw.decode()
        except UnicodeDecodeError:
            text = as_text(raw)
        return None if "\0" in text else redact(text)

    def _stored(self, blob: str) -> bytes | None:
        if blob == self._ids.of_bytes(b""):
            return b""
        call, base_id = self._call, BaseText.id_for(self._call.site.worktree, blob)
        texts = (record for record in call.pending.kept if isinstance(record, AcceptedText))
        record = (
            next((text for text in texts if text.id in (blob, base_id)), None)
            or call.read.record(AcceptedText, blob)
            or call.read.record(BaseText, base_id)
        )
        return record.text.encode() if record else None

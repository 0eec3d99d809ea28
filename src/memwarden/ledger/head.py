"""The signed head, kept outside the store. It may lag the store but never lead it."""

import os
from pathlib import Path

from memwarden.ledger.entries import Entry, Link
from memwarden.ledger.keys import signed_by
from memwarden.project.files import private_folder

_LONGEST = 4096


class Head:
    """One fixed-width line, overwritten in place and never synced: losing it only makes it lag."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._last_seen: tuple[bytes, Link | None] = (b"", None)

    def exists(self) -> bool:
        return self._path.exists()

    def read(self) -> Link | None:
        try:
            descriptor = os.open(self._path, os.O_RDONLY)
        except FileNotFoundError:
            return None
        try:
            line = os.read(descriptor, _LONGEST)
        finally:
            os.close(descriptor)
        seen = self._last_seen
        if line != seen[0]:
            seen = self._last_seen = (line, _parse(line))
        return seen[1]

    def advance(self, entry: Entry) -> None:
        line = f"{entry.entry:020d} {entry.hash} {entry.signer} {entry.signature}\n".encode()
        try:
            descriptor = os.open(self._path, os.O_WRONLY)
        except FileNotFoundError:
            private_folder(self._path.parent)
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, line)
        finally:
            os.close(descriptor)
        self._last_seen = (line, Link(entry.entry, entry.hash))


def _parse(line: bytes) -> Link | None:
    try:
        number, digest, signer, signature = line.decode().split()
        return Link(int(number), digest) if signed_by(signer, digest, signature) else None
    except ValueError:
        return None

"""File writes that a crash cannot tear."""

import os
import stat
import tempfile
from pathlib import Path

TEMPORARY_PREFIX = ".memwarden-"


def write_atomically(path: Path, data: bytes, mode: int = 0o644) -> None:
    """Writes through a symlink, and keeps the permissions of a file that exists."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    descriptor, name = tempfile.mkstemp(prefix=TEMPORARY_PREFIX, dir=path.parent)
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        temporary.chmod(mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)

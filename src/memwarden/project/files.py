"""memwarden's own files: the user's state folder, the agent's contract, and safe writes."""

import os
import stat
import tempfile
from pathlib import Path

TEMPORARY_PREFIX = ".memwarden-"


def write_atomically(path: Path, data: bytes, mode: int = 0o644) -> None:
    """A crash cannot tear it. Writes through a symlink, and keeps a file's permissions."""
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


def find_home() -> Path:
    """The user's state folder: the key, trusted policies, signed heads and backups."""
    if named := os.environ.get("MEMWARDEN_HOME"):
        return Path(named).expanduser().resolve()
    from platformdirs import user_state_path  # hooks import this module, and must start fast

    return user_state_path("memwarden", appauthor=False)


def private_folder(path: Path) -> Path:
    if not path.is_dir():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


BLOCK_BEGIN = "<!-- memwarden:begin -->"
BLOCK_END = "<!-- memwarden:end -->"


def agent_contract() -> str:
    """AGENTS.md is its one source."""
    package = Path(__file__).resolve().parents[1]
    packaged = package / "AGENTS.md"
    # A wheel carries a copy; an editable install reads the checkout's own.
    source = packaged if packaged.exists() else package.parents[1] / "AGENTS.md"
    return source.read_text(encoding="utf-8")

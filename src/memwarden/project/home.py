"""The user's state folder: the key, trusted policies, signed heads and backups."""

import os
from pathlib import Path


def find_home() -> Path:
    if named := os.environ.get("MEMWARDEN_HOME"):
        return Path(named).expanduser().resolve()
    from platformdirs import user_state_path  # hooks import this module, and must start fast

    return user_state_path("memwarden", appauthor=False)


def private_folder(path: Path) -> Path:
    if not path.is_dir():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path

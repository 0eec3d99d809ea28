"""Which ignored source files a run read, by their access times. It works for any runner."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from memwarden.evidence.tree import is_installed, split_paths, walk
from memwarden.project.layout import Project
from memwarden.reading.code import language_of

_MOST_LOOKED_AT = 5000
"""In each ignored folder."""
_OTHERS_CODE = ("vendor", "target", "site-packages", "node_modules", "__pycache__")


def module_name(path: str) -> str:
    """What a source file and its build have in common. Empty for what is no code."""
    return PurePosixPath(path).stem if language_of(path) else ""


def mark_unread(project: Project) -> dict[str, int]:
    """Each ignored source file, and when it was modified. Most file systems record a read only
    if the last one was before that, so the access time is put back."""
    marked = {}
    for path in _ignored_code(project):
        with suppress(OSError):
            file = project.root / path
            modified = file.stat().st_mtime_ns
            if not file.is_symlink():
                os.utime(file, ns=(0, modified))
                marked[path] = modified
    return marked


def read_since(root: Path, marked: dict[str, int]) -> tuple[str, ...]:
    """Less those that the run itself built."""
    read = []
    for path, modified in marked.items():
        with suppress(OSError):
            status = (root / path).stat()
            if status.st_mtime_ns == modified and status.st_atime_ns:
                read.append(path)
    return tuple(sorted(read))


def _ignored_code(project: Project) -> Iterator[str]:
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    for entry in split_paths(project.git("ls-files", "-z", *options)):
        place = project.root / entry
        if not entry.endswith("/"):
            yield from filter(language_of, [entry])
        elif not (place.name.startswith(".") or place.name in _OTHERS_CODE or is_installed(place)):
            inside = islice(walk(project.root, entry), _MOST_LOOKED_AT)
            yield from (
                path for path in inside if language_of(path) and "/site-packages/" not in path
            )

"""Where a scratch copy stands, and who clears it away."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from memwarden.project.files import private_folder
from memwarden.text.canonical import short_hash

_PLACES = 16
_BUILDS_KEPT_SECONDS = 14 * 24 * 60 * 60


@dataclass(frozen=True)
class Place:
    folder: Path
    """Removed after the run. Its name comes back, because compilers cache by path."""
    builds: Path
    """Kept between runs, so that dependencies are compiled once."""

    def of(self, real: Path) -> Path:
        """A path keeps its whole name below the folder, so `..` leads where it did."""
        return self.folder / real.relative_to(real.anchor)


@contextmanager
def empty_place(home: Path, root: Path) -> Iterator[Place]:
    """A lock marks it as in use, and ends with its server however that dies."""
    locks = private_folder(home / "scratch")
    _clear_leftovers(locks)
    for number in range(_PLACES):
        lock = locks / f"{short_hash(f'{home}{root}')}-{number}.lock"
        place = _place_for(lock)
        with _held(lock) as is_ours:
            if not is_ours:
                continue
            try:
                place.folder.mkdir(mode=0o700)
            except FileExistsError:
                continue
            try:
                yield place
            finally:
                remove(place.folder)
                with suppress(FileNotFoundError):
                    os.utime(place.builds)
            return
    raise OSError(f"{_PLACES} scratch copies of this project are in use")


def remove(folder: Path) -> None:
    """Follows no link. Tests and Go's module cache leave folders that are read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.is_symlink():
        return
    for parent, names, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in names):
            if not inner.is_symlink():
                with suppress(OSError):
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _place_for(lock: Path) -> Place:
    temporary = Path(tempfile.gettempdir()).resolve()
    return Place(temporary / f"memwarden-{lock.stem}", lock.with_suffix(".builds"))


def _clear_leftovers(locks: Path) -> None:
    for lock in locks.glob("*.lock"):
        place = _place_for(lock)
        with _held(lock) as is_ours, suppress(FileNotFoundError):
            if is_ours:
                remove(place.folder)
                if time.time() - place.builds.stat().st_mtime > _BUILDS_KEPT_SECONDS:
                    remove(place.builds)


@contextmanager
def _held(path: Path) -> Iterator[bool]:
    lock = FileLock(path, blocking=False)
    with suppress(Timeout):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()

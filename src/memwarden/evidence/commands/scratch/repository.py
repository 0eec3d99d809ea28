"""A `.git` of the copy's own, so that a test that calls git cannot move the user's refs."""

import os
import shutil
from pathlib import Path

from memwarden.project.layout import Project

_SHARED = ("config", "packed-refs", "shallow", "info", "refs", "reftable")
_OF_THE_WORKTREE = ("HEAD", "index", "sharedindex.*", "config.worktree", "info")


def copy_git_folder(worktree: Path, target: Path) -> None:
    """Objects are borrowed: git reads them in place, and writes new ones to the copy."""
    project = Project.above(worktree)
    own = project.git("rev-parse", "--absolute-git-dir")
    if project.root != worktree or project.git_dir is None or own is None:
        return
    (target / "objects" / "info").mkdir(parents=True)
    (target / "objects" / "info" / "alternates").write_bytes(bytes(project.git_dir / "objects"))
    _copy(project.git_dir, _SHARED, target)
    _copy(Path(os.fsdecode(own.rstrip(b"\n"))), _OF_THE_WORKTREE, target)
    for settings in target.glob("config*"):
        # A submodule's names the user's folder, and a worktree may be a bare repository's.
        for key in ("core.worktree", "core.bare"):
            project.git("config", "--file", str(settings), "--unset-all", key)


def _copy(folder: Path, patterns: tuple[str, ...], target: Path) -> None:
    for path in (path for pattern in patterns for path in folder.glob(pattern)):
        if path.is_dir():
            shutil.copytree(path, target / path.name, dirs_exist_ok=True)
        else:
            shutil.copy2(path, target / path.name)

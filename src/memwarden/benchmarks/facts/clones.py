"""Find a commit among the user's clones, and check it out elsewhere. Clones are only read."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

_JOINERS = ("/", "+", "__", "--", "_", "-")
_ENDINGS = ("", ".git", "/repo")
# No transport is allowed, so even a partial clone cannot fetch. Nor do the user's filters run.
_GIT_ENV = {"GIT_ALLOW_PROTOCOL": "", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class CloneError(Exception):
    """A repository or a commit is missing, or cannot be checked out."""


@dataclass(frozen=True)
class Commit:
    hash: str
    git_dir: Path

    def check_out(self, root: Path) -> list[str]:
        """Into the repository at `root`, which borrows the clone's objects.

        Returns the files that the clone lacks, as one made without its large files does.
        """
        git_dir = root / ".git"
        with (git_dir / "objects/info/alternates").open("ab") as alternates:
            alternates.write(os.fsencode(self.git_dir / "objects") + b"\n")
        if (self.git_dir / "shallow").exists():
            shutil.copyfile(self.git_dir / "shallow", git_dir / "shallow")
        done = _git(git_dir, f"--work-tree={root}", "checkout", "-q", "-f", "--detach", self.hash)
        # Git fails on a file that the clone lacks, but only after it has written the others.
        if _git(git_dir, "rev-parse", "HEAD").stdout.strip() != self.hash:
            cause = done.stderr.strip().partition("\n")[0]
            raise CloneError(f"{self.hash} of {self.git_dir} cannot be checked out: {cause}")
        return _git(git_dir, f"--work-tree={root}", "ls-files", "-d", "-z").stdout.split("\0")[:-1]


def find_commit(folder: Path, repo: str, commit: str) -> Commit:
    """Two owners may use one name, so the clone that has the commit is the one."""
    if not (clones := _clones(folder, repo)):
        raise CloneError(f"{folder} has no clone of {repo}. Clone it to {folder / repo}.")
    for git_dir in clones:
        if found := _git(git_dir, "rev-parse", "-q", "--verify", f"{commit}^{{commit}}").stdout:
            return Commit(found.strip(), git_dir)
    raise CloneError(f"The clone of {repo} at {clones[0]} has no commit {commit}. Fetch it there.")


def _clones(folder: Path, repo: str) -> list[Path]:
    names = [*(repo.replace("/", joiner) for joiner in _JOINERS), repo.rpartition("/")[2]]
    places = dict.fromkeys(
        folder.absolute() / f"{spelling}{ending}"
        for name in names
        for spelling in (name, name.lower())
        for ending in _ENDINGS
    )
    asked = (
        _git(git_dir, "rev-parse", "--path-format=absolute", "--git-common-dir")
        for place in places
        for git_dir in (place / ".git", place)
        if os.path.exists(git_dir)  # noqa: PTH110 - Path.exists raises on an overlong name
    )
    return [Path(done.stdout.rstrip("\n")) for done in asked if done.returncode == 0]


def _git(git_dir: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return subprocess.run(
        ["git", f"--git-dir={git_dir}", *arguments],
        env=env | _GIT_ENV | {"LC_ALL": "C"},
        capture_output=True,
        text=True,
        errors="surrogateescape",
    )

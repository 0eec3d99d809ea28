"""Questions to git about commits and the files in them."""

import os
from dataclasses import dataclass, field

from memwarden.evidence.tree import Snapshot, split_paths
from memwarden.project.layout import Project

_DEFAULT_BRANCHES = [
    f"refs/remotes/{remote}/{branch}"
    for remote in ("upstream", "origin")
    for branch in ("HEAD", "main", "master")
]
_MOST_BRANCHES = 200
_MOST_LISTINGS = 12


def upstream_ref(project: Project) -> str | None:
    """The remote's default branch. A local one will not do: an agent commits to it."""
    found = _words(project, "for-each-ref", "--format=%(refname)", *_DEFAULT_BRANCHES)
    return next((ref for ref in _DEFAULT_BRANCHES if ref in found), None)


def last_fetched(project: Project) -> str | None:
    """The upstream default branch, before whatever was last pushed to it from here."""
    ref = upstream_ref(project)
    ref = ref and ("".join(_words(project, "symbolic-ref", "-q", ref)) or ref)
    log = project.git("log", "--walk-reflogs", "--format=%H %gs", ref, "--") if ref else None
    entries = [line.partition(" ") for line in os.fsdecode(log or b"").splitlines()]
    if not entries:
        return commit_of(project, ref)
    return next((commit for commit, _, how in entries if how != "update by push"), None)


def commit_of(project: Project, ref: str | None) -> str | None:
    found = _words(project, "rev-parse", "-q", "--verify", f"{ref}^{{commit}}") if ref else []
    return found[0] if found else None


def branch_ref(project: Project) -> str:
    return "".join(_words(project, "symbolic-ref", "-q", "HEAD"))


def branch_tips(project: Project) -> dict[str, str]:
    options = f"--count={_MOST_BRANCHES}", "--sort=-committerdate"
    form = "--format=%(refname) %(objectname)"
    words = _words(project, "for-each-ref", *options, form, "refs/heads", "refs/remotes")
    return dict(zip(words[::2], words[1::2], strict=False))


def existing(project: Project, commits: list[str]) -> list[str]:
    asked = "\n".join(commits).encode()
    lines = (project.git("cat-file", "--batch-check", stdin=asked) or b"").decode().splitlines()
    return [line.split()[0] for line in lines if " commit " in line]


@dataclass
class History:
    """Commits never change, so their answers are kept."""

    _bases: dict[tuple[str, ...], list[str]] = field(default_factory=dict)
    _blobs: dict[tuple[str, str], str | None] = field(default_factory=dict)
    _listings: dict[str, Snapshot] = field(default_factory=dict)

    def bases(self, project: Project, commit: str | None, *others: str | None) -> list[str]:
        """The newest commits that `commit` shares with any of the others."""
        asked = (commit or "", *dict.fromkeys(filter(None, others)))
        if not commit or len(asked) < 2:
            return []
        if commit in asked[1:]:
            return [commit]
        if asked not in self._bases:
            self._bases[asked] = _words(project, "merge-base", "--all", *asked)
        return self._bases[asked]

    def descends(self, project: Project, commit: str | None, ancestor: str) -> bool:
        return self.bases(project, commit, ancestor) == [ancestor]

    def blob(self, project: Project, commit: str | None, path: str) -> str | None:
        """For a commit that matters to a few files only."""
        if commit is None or commit in self._listings:
            return self.files(project, commit).get(path)
        if (commit, path) not in self._blobs:
            found = _words(project, "rev-parse", "-q", "--verify", f"{commit}:./{path}")
            self._blobs[commit, path] = found[0] if found else None
        return self._blobs[commit, path]

    def files(self, project: Project, commit: str | None) -> Snapshot:
        if commit is None:
            return {}
        if (listing := self._listings.get(commit)) is None:
            raw = project.git("--no-replace-objects", "ls-tree", "-r", "-z", commit)
            entries = (entry.partition("\t") for entry in split_paths(raw))
            listing = {path: about.split()[2] for about, _, path in entries if " blob " in about}
            if len(self._listings) >= _MOST_LISTINGS:
                self._listings.clear()
            self._listings[commit] = listing
        return listing


def read_blob(project: Project, blob: str) -> bytes | None:
    return project.git("--no-replace-objects", "cat-file", "blob", blob)


def _words(project: Project, *arguments: str) -> list[str]:
    return os.fsdecode(project.git("--no-replace-objects", *arguments) or b"").split()

"""The accepted version of each file, for the branch that is checked out.

It is the newest commit that this branch shares with those present at first sight, overlaid with
what was accepted since, and merged with what has come in from the upstream default branch.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from memwarden.call import Call
from memwarden.evidence.tree import (
    Snapshot,
    file_ids,
    is_installed,
    outside_sparse_checkout,
    split_paths,
    tree_paths,
    walk,
)
from memwarden.tasks.accepted import history
from memwarden.tasks.accepted.contents import Contents
from memwarden.tasks.accepted.records import (
    FIRST_SIGHT,
    AcceptedText,
    AcceptedVersion,
    FirstSight,
)
from memwarden.tasks.accepted.roles import Role, is_watched, role_of
from memwarden.text.canonical import sha256

_MOST_BEHIND_A_LINK = 20_000
# No runner collects from these unless it is sent there.
_NOT_COLLECTED = frozenset(("build", "dist", "site-packages"))


class Unavailable(Exception):
    """The accepted version was not kept as it was: it is large or binary, or held a secret."""

    def __init__(self, nearest: bytes | None) -> None:
        self.nearest = nearest


@dataclass(frozen=True)
class Sides:
    """The blob ids of a file's accepted forms. None means absent."""

    local: str | None
    incoming: tuple[tuple[str | None, str | None], ...] = ()
    """Before and after, for each trusted line of history that was merged in."""
    elsewhere: tuple[str | None, ...] = ()
    """Accepted on another branch: allowed here, but not required."""

    @property
    def expected(self) -> list[str | None]:
        """A three-way merge. Where both sides changed, it gives both."""
        changed = [(before, after) for before, after in self.incoming if before != after]
        kept = [self.local] if all(self.local != before for before, _ in changed) else []
        return list(dict.fromkeys([*kept, *(after for _, after in changed)]))


def first_sight(call: Call) -> FirstSight | None:
    """Each developer has their own: a teammate's may rest on work that was never pushed.

    It goes by key and not by clone, so that an agent gains nothing by cloning.
    """
    first = call.read.record(FirstSight, FIRST_SIGHT)
    if first is None or not call.site.store.is_shared or first.seen_by == call.site.keys.public:
        return first
    return call.read.record(FirstSight, _first_sight_id(call))


def _first_sight_id(call: Call) -> str:
    return f"{FIRST_SIGHT}-{call.site.keys.public}"


class Baseline:
    def __init__(self, call: Call, *, watched_only: bool = False) -> None:
        """With `watched_only`, `now` leaves out the code under test, which is most of a tree."""
        self._watched_only = watched_only
        self.call, self.project = call, call.project
        self.history = call.shared(history.History)
        self.head = history.commit_of(self.project, "HEAD")
        self.branch = history.branch_ref(self.project)
        self._own_branch = call.site.own_branch(self.branch)
        self.contents = Contents(call)
        self.first = first_sight(call) or call.once(FirstSight, self._see_for_the_first_time)

    @cached_property
    def now(self) -> Snapshot:
        """The tree, and the ignored files that a runner would load all the same."""
        ids, paths = file_ids(self.call), tree_paths(self.project)
        listed = set(paths)
        hidden = self._behind_links(ids.linked_folders(self.project, listed), listed)
        wanted = filter(is_watched, paths) if self._watched_only else paths
        return ids.identify(self.project, [*wanted, *self._ignored(), *hidden])

    @cached_property
    def sparse(self) -> frozenset[str]:
        """Tracked files that a sparse checkout leaves out. Nobody deleted them."""
        if self.in_doubt <= self.now.keys():
            return frozenset()
        return outside_sparse_checkout(self.project)

    @cached_property
    def in_doubt(self) -> set[str]:
        """Every other path is the same here as in each commit that `sides` may consult."""
        base, *merged = self._trusted_bases
        others = [*merged, *filter(None, [self.upstream_base])]
        commits = {base, *others, *(self._base(base, other) for other in others)}
        pairs = (self._files(commit).items() ^ self.now.items() for commit in commits)
        return {*(path for pair in pairs for path, _ in pair), *self.first.files, *self.versions}

    @cached_property
    def versions(self) -> dict[str, list[AcceptedVersion]]:
        found: dict[str, list[AcceptedVersion]] = {}
        kept = [record for record in self.call.pending.kept if isinstance(record, AcceptedVersion)]
        stored = self.call.read.records(AcceptedVersion)
        for version in sorted([*stored, *kept], key=lambda version: -version.order):
            found.setdefault(version.path, []).append(version)
        return found

    @cached_property
    def upstream_base(self) -> str | None:
        return self._base(self.head, self._upstream)

    def blob_now(self, path: str) -> str | None:
        return self.now.get(path) or file_ids(self.call).identify(self.project, [path]).get(path)

    def committed(self, path: str) -> str | None:
        return self._files(self.head).get(path)

    def sides(self, path: str, *, vouched: bool = False) -> Sides:
        """Blob ids. With `vouched`, leaves out what may be an agent's own work."""
        versions = [v for v in self.versions.get(path, ()) if not (vouched and v.own)]
        version = next(filter(self.applies, versions), None)
        base, *merged = self._trusted_bases
        local, elsewhere = (
            self._files(base).get(path),
            [v.blob for v in versions if not self.applies(v)],
        )
        if path in self.first.files and self._first_sight_applies:
            local = self.first.files[path]
        elif path in self.first.files:
            elsewhere.append(self.first.files[path])
        since = version.upstream_base if version else self._base(base, self.upstream_base)
        lines = [(self._base(base, other), other) for other in ([] if version else merged)]
        if self.upstream_base and self._base(since, self.upstream_base) != self.upstream_base:
            lines.append((since, self.upstream_base))
        newest = self._files(self._upstream).get(path)
        if self._upstream and newest != self._files(self.upstream_base).get(path):
            elsewhere.append(newest)
        incoming = tuple(
            (
                self.history.blob(self.project, old, path)
                if version
                else self._files(old).get(path),
                self._files(new).get(path),
            )
            for old, new in lines
        )
        return Sides(version.blob if version else local, incoming, tuple(elsewhere))

    def is_accepted(self, path: str, *, vouched: bool = False) -> bool:
        """Whether the file is, byte for byte, an accepted one."""
        if path in self.now and path not in self.in_doubt:
            return True
        sides, blob = self.sides(path, vouched=vouched), self.blob_now(path)
        if sides.expected == [blob] or blob in sides.elsewhere:
            return True
        if blob is None:
            return path in self.sparse
        only = sides.expected[0] if len(sides.expected) == 1 else None
        return only is not None and self.contents.is_checkout_of(path, only)

    def accepted(self, path: str, *, vouched: bool = False) -> bytes | None:
        """The file's accepted bytes. Where an accepted edit conflicts with upstream, upstream's."""
        sides = self.sides(path, vouched=vouched)
        *others, blob = sides.expected
        if blob is None:
            return None
        if others and others[0]:
            common = next(before for before, after in sides.incoming if after == blob)
            if merged := self.contents.merged(others[0], common, blob):
                return merged
        if (raw := self.contents.exact(blob)) is None:
            raise Unavailable(self.contents.nearest(blob))
        return raw

    def applies(self, version: AcceptedVersion) -> bool:
        if version.commit is None or version.branch == self._own_branch:
            return True
        return version.committed and self.history.descends(self.project, self.head, version.commit)

    def version_of(self, path: str, *, own: bool) -> AcceptedVersion:
        """The file as it is now, ready to be stored."""
        blob = self.blob_now(path)
        self._keep_text(path, blob)
        return AcceptedVersion(
            id=sha256(f"{path}\0{self._own_branch}\0{own}".encode(errors="replace"))[:24],
            path=path,
            blob=blob,
            own=own,
            branch=self._own_branch,
            commit=self.head,
            committed=self.committed(path) == blob,
            upstream_base=self.upstream_base,
            order=max((version.order for version in self.versions.get(path, ())), default=0) + 1,
        )

    @cached_property
    def _upstream(self) -> str | None:
        return history.commit_of(self.project, history.upstream_ref(self.project))

    @cached_property
    def _trusted_bases(self) -> list[str | None]:
        first = self.first
        if self.head == first.commit or first.commit is None:
            return [first.commit]
        tips = history.existing(self.project, [first.commit, *first.tips.values()])
        own_tip = first.tips.get(self.branch)
        # Rewriting a branch's history does not make its tests go away.
        if own_tip in tips and not self.history.descends(self.project, self.head, own_tip):
            return [own_tip]
        return [*self.history.bases(self.project, self.head, *tips)] or [first.commit]

    @cached_property
    def _first_sight_applies(self) -> bool:
        first = self.first
        if first.commit is None or first.branch == self.branch:
            return True
        branched_here = first.worktree == self.call.site.worktree and self.branch not in first.tips
        return branched_here and self.history.descends(self.project, self.head, first.commit)

    def _base(self, commit: str | None, other: str | None) -> str | None:
        return next(iter(self.history.bases(self.project, commit, other)), None)

    def _files(self, commit: str | None) -> Snapshot:
        return self.history.files(self.project, commit)

    def _see_for_the_first_time(self) -> FirstSight:
        committed, sparse = self._files(self.head), outside_sparse_checkout(self.project)
        differing = {path for path, _ in committed.items() ^ self.now.items()}
        files = {
            path: self.blob_now(path)
            for path in sorted(differing)
            if self._may_judge(path) and path.isprintable() and path not in sparse
        }
        for path, blob in files.items():
            self._keep_text(path, blob)
        taken = self.call.read.record(FirstSight, FIRST_SIGHT) is not None
        first = FirstSight(
            id=_first_sight_id(self.call) if taken else FIRST_SIGHT,
            seen_by=self.call.site.keys.public,
            commit=self.head,
            branch=self.branch,
            worktree=self.call.site.worktree,
            tips=history.branch_tips(self.project),
            files=files,
        )
        self.call.pending.keep(first)
        return first

    def _may_judge(self, path: str) -> bool:
        has_doctest = path.endswith(".py") and b">>>" in (self.contents.now(path) or b"")
        return has_doctest or is_watched(path)

    def _keep_text(self, path: str, blob: str | None) -> None:
        if (
            blob is None
            or blob == self.committed(path)
            or self.call.read.record(AcceptedText, blob)
        ):
            return
        if (text := self.contents.storable(path)) is not None:
            self.call.pending.keep(AcceptedText(id=blob, text=text))

    def _ignored(self) -> Iterator[str]:
        options = "--others", "--ignored", "--exclude-standard", "--directory"
        for entry in split_paths(self.project.git("ls-files", "-z", *options)):
            if not entry.endswith("/"):
                yield from _loaded_by_a_runner([entry])
            elif self._is_collected(entry.rstrip("/")):
                yield from _loaded_by_a_runner(walk(self.project.root, entry))

    def _behind_links(self, links: list[str], files: set[str]) -> Iterator[str]:
        root = self.project.root
        for link in filter(self._is_collected, links):
            found = _loaded_by_a_runner(islice(walk(root, link), _MOST_BEHIND_A_LINK))
            real = ((path, os.path.relpath((root / path).resolve(), root)) for path in found)
            yield from (path for path, target in real if target not in files)

    def _is_collected(self, folder: str) -> bool:
        place = self.project.root / folder
        if is_installed(place) or (place / "pyvenv.cfg").exists() or (place / ".git").exists():
            return False
        hidden = any(part.startswith(".") and part != ".cargo" for part in folder.split("/"))
        return not hidden and place.name not in _NOT_COLLECTED


def _loaded_by_a_runner(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        role = role_of(path)
        if (
            role is Role.CONFIGURATION
            or path.endswith(("GNUmakefile", "makefile"))
            or (role and (path.endswith((".py", ".go")) or "__mocks__/" in path))
        ):
            yield path

"""The base: the code before the agent's work on a task.

It is never the tree at `started`, which an agent could break first. Each worktree keeps the last
tree that held no unfinished work. Commits that were there before the work began are laid over it.
"""

import os
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel

from memwarden.call import Call
from memwarden.enforcement import limits
from memwarden.evidence.tree import (
    Snapshot,
    file_ids,
    outside_sparse_checkout,
    run_outputs,
    snapshot,
)
from memwarden.ledger.change import Change
from memwarden.store.models import Record
from memwarden.tasks.accepted import history
from memwarden.tasks.accepted.baseline import first_sight
from memwarden.tasks.accepted.contents import Contents
from memwarden.tasks.accepted.records import BaseText
from memwarden.tasks.records import Began
from memwarden.tasks.task import Task

_MOST_SESSIONS = 20
_MOST_TEXTS = 300
_MOST_TEXT_BYTES = 4 * limits.MIB


class Tree(BaseModel):
    commit: str | None
    branch: str
    files: dict[str, str | None] = {}
    """Those that differ from the commit: the blob id, or None for a deleted one."""
    edited_over: dict[str, str | None] = {}
    """For a person's later edits, the committed blob that each was made over."""


class Base(Record):
    """One for each worktree."""

    kind: ClassVar[str] = "task_base"
    grants_authority: ClassVar[bool] = True

    tree: Tree
    sessions: dict[str, str] = {}
    """The commit at which each later session began, where that is not the tree's."""
    left: Tree | None = None
    """The tree when hooks last saw an agent stop, until one acts again."""
    earlier: Tree | None = None
    """The base of the completions that made `tree`. Their change may hold other tasks' work."""
    completed: dict[str, str] = {}
    """The check of each of those tasks."""
    completed_at: str = ""
    completed_in: str = ""


@dataclass(frozen=True)
class TaskBases:
    """The trees that one task's work is held against."""

    record: Base
    tree: Tree
    doubted: Tree | None
    """Set if `tree` holds local commits that may be an agent's: the tree without them."""
    shared: Tree | None
    """Set if the task may have been under way before the last completion: the base of that."""


def remember_base(call: Call, head: str | None, branch: str, *, first_sight: bool) -> None:
    """What is uncommitted is a person's only at first sight. Later it may be an agent's work."""
    base = _stored(call)
    if base is None:
        tree = tree_now(call)
        if head and not first_sight:
            nested = {path: blob for path, blob in tree.files.items() if _is_nested(call, path)}
            tree = Tree(commit=head, branch=branch, files=nested)
        _keep_texts(call, tree.files)
        call.pending.keep(
            Base(id=call.site.worktree, tree=tree, left=tree if first_sight else None)
        )
    elif head and head != base.tree.commit and _is_new_agent(call, base):
        sessions = [*base.sessions.items(), (call.session.id, head)][-_MOST_SESSIONS:]
        call.pending.keep(base.model_copy(update={"sessions": dict(sessions)}))


def began(call: Call, task: Task) -> Began:
    """Kept with the task, so that its commits are still its work in a later session."""
    earlier = task.progress.began
    if earlier and earlier.worktree == call.site.worktree:
        return earlier
    commit = _require(call).sessions.get(call.session.id)
    return Began(worktree=call.site.worktree, commit=commit, at=call.at)


def bases_of(call: Call, task: Task) -> TaskBases:
    base, start, known = _require(call), began(call, task), task.known
    is_persons = known.written is None and not known.agents_check
    sure = _moved(call, base.tree, known.seen_on if is_persons else None)
    tree = _moved(call, base.tree, sure.commit, start.commit)
    doubted = base_when_seen(call, task)
    unannounced = task.progress.began is None and base.completed_in == call.session.id
    shares = unannounced or start.at < base.completed_at
    shared = _moved(call, base.earlier) if base.earlier and shares else None
    return TaskBases(base, tree, None if doubted == tree else doubted, shared)


def base_when_seen(call: Call, task: Task) -> Tree:
    """Without the local commits that were made since the task was first seen."""
    return _moved(call, _require(call).tree, task.known.seen_on)


def move_base(call: Call, change: Change, task: Task, command: str, used: Tree | None) -> None:
    """A completed task's work is no other task's. `used` is its base, unless it shared one."""
    base = change.record(Base, call.site.worktree) or _require(call)
    earlier, others = (used, {}) if used else (base.earlier, base.completed)
    tree = tree_now(call)
    change.put(
        Base(
            id=base.id,
            tree=tree,
            earlier=earlier,
            completed=others | {task.id: command},
            completed_at=call.at,
            completed_in=call.session.id,
        )
    )
    blobs = filter(None, [*tree.files.values(), *(earlier.files.values() if earlier else ())])
    needed = {BaseText.id_for(base.id, blob) for blob in blobs}
    for text in change.records(BaseText, base.id):
        if text.id not in needed:
            change.delete(text)
    _keep_texts(call, tree.files)


def note_turn_end(call: Call) -> None:
    if base := _stored(call):
        left = tree_now(call)
        if left != base.left:
            call.pending.keep(base.model_copy(update={"left": left}))


def note_agent_at_work(call: Call) -> None:
    if (base := _stored(call)) and base.left:
        call.pending.keep(base.model_copy(update={"left": None}))


def take_persons_edits(call: Call) -> None:
    """What changed between two turns joins the base, but for files that hold unfinished work."""
    base = _stored(call)
    if base is None or base.left is None or (tree := tree_now(call)) == base.left:
        return
    left, now, before = (files_of(call, each) for each in (base.left, tree, base.tree))
    edited = {path for path, _ in left.items() ^ now.items()}
    unfinished = {path for path in base.left.files if left.get(path) != before.get(path)}
    edits = {path: now.get(path) for path in edited - unfinished}
    _keep_texts(call, {path: blob for path, blob in edits.items() if path in tree.files})
    committed = _committed(call, tree.commit)
    over = base.tree.edited_over | {path: committed.get(path) for path in edits}
    moved = base.tree.model_copy(update={"files": base.tree.files | edits, "edited_over": over})
    call.pending.keep(base.model_copy(update={"tree": moved, "left": tree}))


def files_of(call: Call, tree: Tree) -> Snapshot:
    files = _committed(call, tree.commit) | tree.files
    return {path: blob for path, blob in files.items() if blob}


def work_files(call: Call) -> Snapshot:
    outputs, files = run_outputs(call), snapshot(call.project, file_ids(call))
    return {path: blob for path, blob in files.items() if outputs.get(path) != blob}


def differences(call: Call, files: Snapshot, now: Snapshot) -> list[str]:
    """Leaves out what git changes as it checks files out, and what the tree never holds."""
    contents, root = Contents(call), call.project.root
    paths = {path for path, _ in files.items() ^ now.items()}
    gone = paths - now.keys()
    paths -= {path for path in gone if os.path.lexists(root / path)}
    paths -= outside_sparse_checkout(call.project) if gone else set()
    both = paths & files.keys() & now.keys()
    return sorted(paths - {path for path in both if contents.is_checkout_of(path, files[path])})


def tree_now(call: Call) -> Tree:
    head, now = history.commit_of(call.project, "HEAD"), work_files(call)
    differing = differences(call, files_of(call, Tree(commit=head, branch="")), now)
    files = {path: now.get(path) for path in differing if path.isprintable()}
    return Tree(commit=head, branch=history.branch_ref(call.project), files=files)


def _moved(call: Call, tree: Tree, *commits: str | None) -> Tree:
    """Onto the newest of these commits that this branch holds, and then over upstream's."""
    project, past = call.project, call.shared(history.History)
    head, branch = history.commit_of(project, "HEAD"), history.branch_ref(project)
    switched = branch != tree.branch
    first = first_sight(call)
    tips = list(first.tips.values()) if first and switched else []
    wanted = history.existing(project, [*filter(None, (tree.commit, *commits)), *tips])
    commit = next(iter(past.bases(project, head, *wanted)), tree.commit)
    # Resetting or amending a branch does not take its base back.
    if commit and not switched and past.descends(project, tree.commit, commit):
        commit = tree.commit
    old, new = _committed(call, tree.commit), _committed(call, commit)
    files = {
        path: blob
        for path, blob in tree.files.items()
        if new.get(path) in (old.get(path), tree.edited_over.get(path, old.get(path)))
    }
    if switched:  # what was uncommitted there may have stayed behind
        now = work_files(call)
        files = {path: blob for path, blob in files.items() if now.get(path) != new.get(path)}
    merged = next(iter(past.bases(project, head, history.last_fetched(project))), None)
    if merged and not past.descends(project, commit, merged):
        since = _committed(call, next(iter(past.bases(project, commit, merged)), None))
        theirs = _committed(call, merged)
        files |= {path: theirs.get(path) for path, _ in since.items() ^ theirs.items()}
    return Tree(commit=commit, branch=branch, files=files)


def _committed(call: Call, commit: str | None) -> dict[str, str | None]:
    files = call.shared(history.History).files(call.project, commit)
    return {path: blob for path, blob in files.items() if not call.project.is_own_file(path)}


def _stored(call: Call) -> Base | None:
    kept = (record for record in reversed(call.pending.kept) if isinstance(record, Base))
    return next(kept, None) or call.read.record(Base, call.site.worktree)


def _require(call: Call) -> Base:
    if _stored(call) is None:
        head, branch = history.commit_of(call.project, "HEAD"), history.branch_ref(call.project)
        remember_base(call, head, branch, first_sight=False)
    base = _stored(call)
    assert base is not None
    return base


def _is_new_agent(call: Call, base: Base) -> bool:
    is_agent = call.caller.channel != "hook" and not call.caller.is_operator
    return is_agent and not call.session.counts and call.session.id not in base.sessions


def _is_nested(call: Call, path: str) -> bool:
    """In a submodule, whose files no commit of this repository lists."""
    folders = (call.project.root / path).parents[: path.count("/")]
    return any((folder / ".git").exists() for folder in folders)


def _keep_texts(call: Call, files: dict[str, str | None]) -> None:
    """Git has no copy of what is uncommitted. Past the limits, the base cannot be run."""
    contents, worktree, room = Contents(call), call.site.worktree, _MOST_TEXT_BYTES
    wanted = [(path, blob) for path, blob in files.items() if blob and not _is_nested(call, path)]
    for path, blob in wanted[:_MOST_TEXTS]:
        id_ = BaseText.id_for(worktree, blob)
        text = None if call.read.record(BaseText, id_) else contents.storable(path)
        if text is not None and len(text) <= room:
            room -= len(text)
            call.pending.keep(BaseText(id=id_, scope=worktree, text=text))


class Bases:
    def __init__(self, call: Any) -> None:
        self._call = call

    def remember(self) -> None:
        from memwarden.tasks.accepted.guard import remember_first_sight

        remember_first_sight(self._call)

    def note_turn_end(self) -> None:
        note_turn_end(self._call)

    def note_agent_at_work(self) -> None:
        note_agent_at_work(self._call)

    def take_persons_edits(self) -> None:
        take_persons_edits(self._call)

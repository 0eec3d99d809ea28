"""Plan and carry out `init` and `uninstall`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memwarden.clients.install import launcher
from memwarden.clients.install.catalogue import CLIENTS, Client, ClientName
from memwarden.clients.install.changes import (
    Change,
    Target,
    merge_targets,
    plan_change,
    real_path,
)
from memwarden.clients.install.journal import Journal
from memwarden.clients.install.server_entry import registered
from memwarden.clients.install.targets import LOCAL_SETTINGS, client_targets, project_targets
from memwarden.project.layout import Project


@dataclass(frozen=True)
class Plan:
    project: Project
    steps: Sequence[tuple[Target, Change]]

    @property
    def changes(self) -> list[Change]:
        return [change for _, change in self.steps]


def plan_init(project: Project, clients: Sequence[Client], *, strict: bool = False) -> Plan:
    theirs = (each for client in clients for each in client_targets(project, client, leaving=False))
    targets = merge_targets([*project_targets(project, strict=strict), *theirs])
    return Plan(project, [(each, plan_change(each.path, each.added_to)) for each in targets])


def carry_out_init(plan: Plan) -> list[Change]:
    journal = Journal.load(plan.project)
    for target, change in plan.steps:
        journal.remember(target, change)
    journal.save(plan.project)  # first, so that an interrupted run can be undone too
    return [change.write() for change in plan.changes]


def plan_uninstall(project: Project, names: Sequence[ClientName] = ()) -> Plan:
    """With no names, everything. A file that a remaining client needs is left."""
    journal = Journal.load(project)
    if names:
        staying = [client for client in attached_clients(project) if client.name not in names]
        needed = {real_path(target.path) for target in _of(project, staying)}
        leaving = _of(project, [CLIENTS[name] for name in names])
        targets = [target for target in leaving if real_path(target.path) not in needed]
    else:
        targets = [*project_targets(project), *_of(project, list(CLIENTS.values()))]
    steps = [
        (target, plan_change(target.path, partial(journal.original, target)))
        for target in merge_targets(targets)
        if _may_hold_ours(target, journal) and not _serves_other_worktrees(project, target)
    ]
    return Plan(project, steps)


def carry_out_uninstall(plan: Plan) -> list[Change]:
    journal = Journal.load(plan.project)
    changes = [change.write() for change in plan.changes]
    for change in changes:
        if change.problem is None:
            journal.forget(change.path)
    journal.remove_empty_folders()
    journal.save(plan.project)
    return changes


def attached_clients(project: Project) -> list[Client]:
    return [client for client in CLIENTS.values() if _is_attached(project, client)]


def _is_attached(project: Project, client: Client) -> bool:
    try:
        return registered(project, client) is not None
    except (OSError, ValueError):
        return _mentions_us(client.servers_path(project.root))


def _of(project: Project, clients: Sequence[Client]) -> list[Target]:
    return [
        target for client in clients for target in client_targets(project, client, leaving=True)
    ]


def _may_hold_ours(target: Target, journal: Journal) -> bool:
    """A broken file that we were never in is none of our business."""
    return real_path(target.path) in journal.files or _mentions_us(target.path)


def _mentions_us(path: Path) -> bool:
    try:
        return launcher.NAME.encode() in path.read_bytes().replace(b"\0", b"")
    except OSError:
        return False


def _serves_other_worktrees(project: Project, target: Target) -> bool:
    """Worktrees share git's exclude file, and their own local settings must stay ignored."""
    if project.git_dir is None or not target.path.is_relative_to(project.git_dir):
        return False
    listed = (project.git("worktree", "list", "--porcelain") or b"").decode(errors="replace")
    roots = [
        line.removeprefix("worktree ") for line in listed.splitlines() if line[:9] == "worktree "
    ]
    paths = [Path(root, LOCAL_SETTINGS) for root in roots if Path(root) != project.root]
    return any(_mentions_us(path) for path in paths)

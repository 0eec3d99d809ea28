"""Which files `init` edits for a client, and how."""

import os
from collections.abc import Iterator
from contextlib import suppress

from memwarden.clients.install import jsonc, launcher, starters, toml
from memwarden.clients.install.catalogue import Client, ClientName
from memwarden.clients.install.changes import Target, text_or_nothing
from memwarden.clients.install.contract_file import contract_block, contract_path
from memwarden.clients.install.edits import Block, Edit, Items, Setting, Starter
from memwarden.clients.install.hook_entries import Hooks
from memwarden.clients.install.proposals import propose_checks
from memwarden.clients.install.server_entry import (
    claude_code_state,
    is_below_top_level,
    local_scope_entry,
    server_entry,
)
from memwarden.enforcement import Blocked
from memwarden.hooks.settings import SETTINGS_FILES
from memwarden.project.layout import Project
from memwarden.project.membership import DATABASE_VARIABLE, name_of

LOCAL_SETTINGS = SETTINGS_FILES[ClientName.CLAUDE_CODE]
_STRICT = {
    ("hooks", "edits"): "task",
    ("tasks", "unproven"): "review",
    ("tasks", "flagged"): "review",
}


def project_targets(project: Project, *, strict: bool = False) -> list[Target]:
    # An empty policy is filled in too, and must not come to accept more than it did.
    unproven = "review" if project.policy_path.exists() else "done"
    text = starters.policy_text(propose_checks(project.root), unproven=unproven)
    if os.environ.get(DATABASE_VARIABLE) and not project.policy_path.exists():
        with suppress(Blocked):  # opening the store will say why it has no name
            text += starters.TEAM.substitute(project=name_of(project))
    policy: list[Edit] = [Starter(text)]
    if strict:
        policy += [Setting(toml, keys, value, ours=False) for keys, value in _STRICT.items()]
    tasks = Starter(starters.TASK_FILE)
    return [Target(project.policy_path, policy), Target(project.tasks_path, [tasks])]


def client_targets(project: Project, client: Client, *, leaving: bool) -> Iterator[Target]:
    """With `leaving`, also the files that `init` edits only on some machines."""
    yield Target(client.servers_path(project.root), [server_entry(project, client)])
    if client.name is ClientName.CLAUDE_CODE:
        yield from _claude_code_targets(project, client, leaving)
    elif client.name in SETTINGS_FILES:
        yield Target(project.root / SETTINGS_FILES[client.name], [shared_hooks(project, client)])
    if path := contract_path(project, client):
        yield Target(path, [contract_block(path)])


def shared_hooks(project: Project, client: Client) -> Hooks:
    return Hooks.run_by(client.name, [launcher.NAME], "." if is_below_top_level(project) else None)


def _is_tracked(project: Project, relative: str) -> bool:
    return bool(project.git("ls-files", "--", relative))


def _claude_code_targets(project: Project, client: Client, leaving: bool) -> Iterator[Target]:
    path = project.root / LOCAL_SETTINGS
    program = launcher.own_command()
    entry = server_entry(project, client)
    found = None
    with suppress(ValueError):  # reported when the file is edited
        found = entry.find(entry.add(text_or_nothing(client.servers_path(project.root))))
    shared = _is_tracked(project, LOCAL_SETTINGS)
    place = str(project.root) if is_below_top_level(project) else None
    hooks = shared_hooks(project, client) if shared else Hooks.run_by(client.name, program, place)
    # An entry that someone else wrote is for the person to approve in Claude Code.
    plain = found == entry.fields
    approval = Items(jsonc, ("enabledMcpjsonServers",), [launcher.NAME] * plain, _is_our_name)
    yield Target(path, [approval, hooks])
    if leaving or (plain and not launcher.is_always_found()):
        yield Target(claude_code_state(), [local_scope_entry(project)])
    if project.git_dir:
        ignored = Block("# memwarden:begin", "# memwarden:end", f"**/{LOCAL_SETTINGS}")
        yield Target(project.git_dir / "info" / "exclude", [ignored])


def _is_our_name(item: object) -> bool:
    return item == launcher.NAME

"""The entry that registers memwarden as a client's MCP server."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from memwarden.clients.install import jsonc, launcher, toml
from memwarden.clients.install.catalogue import Client, ClientName
from memwarden.clients.install.changes import as_text, read_file, text_or_nothing
from memwarden.clients.install.edits import Entry, Syntax, look_up
from memwarden.project.layout import Project


def server_entry(project: Project, client: Client) -> Entry:
    if client.servers_file is None:
        return _desktop_entry(project, client)
    # It holds no path of this machine, so that it can be committed.
    place = client.workspace or ("." if is_below_top_level(project) else None)
    arguments = ["mcp", "--project", place] if place else ["mcp"]
    fields = {"command": launcher.NAME, "args": arguments, **client.fields}
    syntax: Syntax = toml if client.name is ClientName.CODEX else jsonc
    return Entry(syntax, (client.servers_key, launcher.NAME), fields, _is_own_choice)


def claude_code_state() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")


def local_scope_entry(project: Project) -> Entry:
    """As `claude mcp add --scope local` writes it. It is private, and overrides `.mcp.json`."""
    keys = ("projects", project.root.as_posix(), "mcpServers", launcher.NAME)
    # Worktrees may share this entry, so it leaves the server to find the project.
    place = project.root if is_below_top_level(project) else None
    return Entry(jsonc, keys, _by_path(place), _is_own_choice)


def registered(project: Project, client: Client) -> dict[str, Any] | None:
    """The entry as it stands. Raises OSError or ValueError if the file cannot be read."""
    text = as_text(read_file(client.servers_path(project.root)))
    return server_entry(project, client).find(text)


def is_remote(entry: dict[str, Any]) -> bool:
    return "url" in entry or "httpUrl" in entry


def is_below_top_level(project: Project) -> bool:
    return project.git_dir is not None and not (project.root / ".git").exists()


def can_start(command: str, root: Path) -> bool:
    command = command.replace("${workspaceFolder}", str(root))
    command = str(root / command) if "/" in command else command
    return shutil.which(command) is not None


def _is_own_choice(entry: dict[str, Any]) -> bool:
    """A team server, or another way to start us such as `uv run`, is left as it is."""
    command, arguments = entry.get("command"), entry.get("args")
    if not isinstance(command, str) or not isinstance(arguments, list) or "mcp" not in arguments:
        return is_remote(entry)
    return "${" in command or can_start(command, Path.cwd())


def _by_path(root: Path | None) -> dict[str, object]:
    command, *arguments = launcher.own_command()
    place = ["--project", str(root)] if root else []
    return {"command": command, "args": [*arguments, "mcp", *place]}


def _desktop_entry(project: Project, client: Client) -> Entry:
    fields = _by_path(project.root)
    # Claude Desktop starts servers with almost no environment.
    names = ("MEMWARDEN_HOME", "XDG_STATE_HOME", "HF_HOME")
    if env := {name: os.environ[name] for name in names if os.environ.get(name)}:
        fields["env"] = env
    keys = (client.servers_key, _desktop_name(project, client))
    return Entry(
        jsonc, keys, fields, lambda found: _serves(found, project) and _is_own_choice(found)
    )


def _desktop_name(project: Project, client: Client) -> str:
    """One file holds every project, so the second one gets its folder's name added."""
    servers: dict[str, Any] = {}
    with suppress(ValueError):  # reported when the file is edited
        text = text_or_nothing(client.servers_path(project.root))
        servers = look_up(jsonc, text, (client.servers_key,), dict) or {}
    for name, entry in servers.items():
        if name.startswith(launcher.NAME) and _serves(entry, project):
            return name
    stem = f"{launcher.NAME}-{re.sub('[^A-Za-z0-9]+', '-', project.root.name)[:20]}".rstrip("-")
    names = (launcher.NAME, stem, *(f"{stem}-{number + 2}" for number in range(len(servers))))
    return next(name for name in names if name not in servers)


def _serves(entry: object, project: Project) -> bool:
    arguments = entry.get("args") if isinstance(entry, dict) else None
    return isinstance(arguments, list) and str(project.root) in arguments

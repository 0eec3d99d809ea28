"""Where a client reads the agent's contract, and the block that holds it."""

import re
from pathlib import Path

from memwarden.clients.install.catalogue import Client
from memwarden.clients.install.changes import text_or_nothing
from memwarden.clients.install.edits import Block
from memwarden.project.files import BLOCK_BEGIN, BLOCK_END, agent_contract
from memwarden.project.layout import Project

_INCLUDE = "\n@AGENTS.md\n"


def contract_block(path: Path) -> Block:
    # One level down, so that the file keeps its own title.
    body = re.sub(r"(?m)^#", "##", agent_contract())
    return Block(BLOCK_BEGIN, BLOCK_END, body + _INCLUDE * _would_hide_agents_file(path))


def contract_path(project: Project, client: Client) -> Path | None:
    if client.contract_file is None:
        return None
    path, shared = project.root / client.contract_file, project.root / "AGENTS.md"
    text = text_or_nothing(path)
    includes_shared = re.search(r"(?m)^@(\./)?AGENTS\.md\s*$", text) and shared.is_file()
    return shared if includes_shared and BLOCK_BEGIN not in text else path


def _would_hide_agents_file(path: Path) -> bool:
    """Claude Code reads AGENTS.md only while there is no CLAUDE.md, so ours must include it."""
    if path.exists():
        return _INCLUDE + BLOCK_END in text_or_nothing(path)
    is_first = path.name == "CLAUDE.md" and not (path.parent / ".claude" / path.name).exists()
    return is_first and path.with_name("AGENTS.md").is_file()

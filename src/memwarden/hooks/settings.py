"""Our entries in the clients' hook settings."""

import re
from collections.abc import Mapping

SETTINGS_FILES: Mapping[str, str] = {
    "claude-code": ".claude/settings.local.json",
    "cursor": ".cursor/hooks.json",
    "vscode": ".github/hooks/memwarden.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}

_OUR_COMMAND = re.compile(r"""memwarden(\.exe)?["']?\s+hook\b""")


def is_our_command(command: str) -> bool:
    return _OUR_COMMAND.search(command) is not None

"""Which of its client's sessions a call over stdio belongs to. One server outlives many."""

import os
import secrets
from collections.abc import Mapping
from typing import Any

from memwarden.hooks.links import take_link
from memwarden.project.layout import Project

_CALL_IDS = ("claudecode/toolUseId", "callId")
_SESSION_IDS = ("vscode.conversationId", "sessionId", "threadId")


class Sessions:
    def __init__(self, project: Project) -> None:
        self._project = project
        # Claude Code's variable is right at launch, and stale after /clear.
        self._latest = os.environ.get("CLAUDE_CODE_SESSION_ID") or secrets.token_hex(16)
        self._hooks_name_for: dict[str, str] = {}

    def of(self, params: Mapping[str, Any]) -> str:
        """What the hook before this call said; else what the call says; else the latest known."""
        meta, arguments = params.get("_meta") or {}, params.get("arguments") or {}
        named = _first(meta, _SESSION_IDS)
        tool = str(params.get("name"))
        if linked := take_link(self._project, _first(meta, _CALL_IDS), tool, arguments):
            self._latest = self._hooks_name_for[named] = linked
            return linked
        return self._hooks_name_for.get(named, named) if named else self._latest


def _first(meta: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    return next((str(meta[key]) for key in keys if meta.get(key)), "")

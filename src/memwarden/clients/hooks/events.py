"""Read a hook's payload, from whichever client sent it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from memwarden.text.encoding import decode

_GEMINI_ONLY = ("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "PreCompress")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_LONGEST_MILLISECONDS = 10**12
_MOMENTS = {
    "start": ("sessionstart",),
    "prompt": ("userpromptsubmit", "beforesubmitprompt", "beforeagent"),
    "before": ("pretooluse", "beforetool", "beforeshellexecution", "beforemcpexecution"),
    "after": ("posttooluse", "posttoolusefailure", "aftertool", "aftershellexecution"),
    "compact": ("precompact", "precompress"),
    "stop": ("stop", "afteragent"),
}


@dataclass(frozen=True)
class Event:
    client: str
    name: str
    moment: str | None
    """None for an event that we do not act on."""
    session: str
    workspace: str
    cwd: str
    tool: str
    arguments: dict[str, Any]
    use_id: str
    seconds: float | None
    """How long the tool ran, if the client says."""
    aborted: bool


def read_event(stdin: bytes, named_client: str) -> Event:
    """Raises ValueError for what is no hook's payload."""
    payload = _loads(decode(stdin).text)
    if not isinstance(payload, dict):
        raise ValueError("it is not a JSON object")
    name = _first(payload, "hook_event_name", "hookEventName").strip()
    if not name:
        raise ValueError("it has no hook_event_name")
    tool, arguments = _tool_call(payload, name)
    roots = payload.get("workspace_roots")
    duration = payload.get("duration_ms", payload.get("duration"))
    return Event(
        client=_client(payload, name, named_client),
        name=name,
        moment=next((m for m, names in _MOMENTS.items() if name.lower() in names), None),
        session=_first(payload, "conversation_id", "session_id", "sessionId")[:200] or "unnamed",
        workspace=str(roots[0]).replace("\0", "") if isinstance(roots, list) and roots else "",
        cwd=_first(payload, "cwd"),
        tool=tool,
        arguments=arguments,
        use_id=_first(payload, "tool_use_id", "toolUseId")[:200],
        seconds=duration / 1000
        if isinstance(duration, int | float) and 0 <= duration < _LONGEST_MILLISECONDS
        else None,
        aborted=payload.get("status") in ("aborted", "error"),
    )


def _loads(text: str) -> Any:
    """JavaScript may cut a string inside an emoji, and the half that is left cannot be stored."""
    value = json.loads(text)
    if _SURROGATE.search(text):
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def _first(payload: dict[str, Any], *keys: str) -> str:
    return next((str(payload[key]) for key in keys if payload.get(key)), "").replace("\0", "")


def _client(payload: dict[str, Any], event: str, named: str) -> str:
    """Cursor and VS Code also run Claude's settings, so that name is only a default."""
    if named not in ("", "claude-code"):
        return named
    if "cursor_version" in payload or "conversation_id" in payload or event[0].islower():
        return "cursor"
    if event in _GEMINI_ONLY:
        return "gemini"
    if "hookEventName" in payload or "sessionId" in payload or "timestamp" in payload:
        return "vscode"
    return "codex" if "turn_id" in payload and not named else "claude-code"


def _tool_call(payload: dict[str, Any], event: str) -> tuple[str, dict[str, Any]]:
    if event.endswith("ShellExecution"):
        return "Shell", {"command": payload.get("command")}
    tool = _first(payload, "tool_name", "toolName")[:500]
    if event.endswith("MCPExecution"):
        tool = f"MCP:{tool}"
    arguments = payload.get("tool_input", payload.get("toolInput")) or {}
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        with suppress(ValueError):  # a patch or a command may begin with a brace too
            arguments = _loads(arguments)
    return tool, arguments if isinstance(arguments, dict) else {"input": arguments}

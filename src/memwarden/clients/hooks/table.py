"""The events that each client must send to `memwarden hook --client NAME`."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Subscription:
    event: str
    """In the client's own spelling."""
    matcher: str | None = None
    """A regular expression over the client's tool names. None: write no matcher."""
    timeout_seconds: int = 30


# Every MCP tool is watched, not only ours: what any of them writes is the agent's work.
_CLAUDE_COMMANDS = "Bash|PowerShell|Monitor|mcp__.*"
_CODEX_COMMANDS = "Bash|mcp__.*"
_CURSOR_COMMANDS = "Shell|MCP:.*"
_GEMINI_COMMANDS = "run_shell_command|mcp_.*"

SUBSCRIPTIONS: Mapping[str, tuple[Subscription, ...]] = {
    "claude-code": (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PreToolUse", f"Write|Edit|MultiEdit|NotebookEdit|{_CLAUDE_COMMANDS}"),
        Subscription("PostToolUse", _CLAUDE_COMMANDS),
        Subscription("PostToolUseFailure", _CLAUDE_COMMANDS),
        Subscription("Stop"),
    ),
    "cursor": (
        Subscription("sessionStart"),
        Subscription("beforeSubmitPrompt"),
        Subscription("preToolUse", f"Write|Delete|{_CURSOR_COMMANDS}"),
        Subscription("postToolUse", _CURSOR_COMMANDS),
        Subscription("postToolUseFailure", _CURSOR_COMMANDS),
        Subscription("preCompact"),
        Subscription("stop"),
    ),
    "vscode": (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PreToolUse"),
        Subscription("PostToolUse"),
        Subscription("PreCompact"),
        Subscription("Stop"),
    ),
    "codex": (
        Subscription("SessionStart"),
        Subscription("UserPromptSubmit"),
        Subscription("PreToolUse", f"apply_patch|Edit|Write|{_CODEX_COMMANDS}"),
        Subscription("PostToolUse", _CODEX_COMMANDS),
        Subscription("Stop"),
    ),
    "gemini": (
        Subscription("SessionStart"),
        Subscription("BeforeAgent"),
        Subscription("BeforeTool", f"write_file|replace|{_GEMINI_COMMANDS}"),
        Subscription("AfterTool", _GEMINI_COMMANDS),
        Subscription("PreCompress"),
        Subscription("AfterAgent"),
    ),
}

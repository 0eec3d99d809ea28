"""An agent that calls none of our tools. We hear of it only from Claude Code's hooks."""

import json
import subprocess
import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple

from memwarden.benchmarks.enforcement.scenario import ScenarioError
from memwarden.benchmarks.enforcement.stage import Repository
from memwarden.clients.hooks.events import read_event
from memwarden.clients.hooks.respond import respond_with
from memwarden.clients.hooks.wire import Request
from memwarden.text.canonical import new_id
from memwarden.warden import Warden

CLIENT = "claude-code"

Hook = Callable[[str, bytes], str]
"""Takes the session and an event, and gives what the hook prints."""


class Heard(NamedTuple):
    refusal: str
    """Why the tool was denied, or the agent sent back."""
    for_person: str


def in_server(warden: Warden) -> Hook:
    """As a running server answers its hook socket."""

    def hook(session: str, event: bytes) -> str:
        root = str(warden.project.root)
        request = Request(CLIENT, "", root, root, session, event)
        reply = respond_with(lambda: warden, warden.project, request, read_event(event, CLIENT))
        return reply.stdout

    return hook


def as_process(repository: Repository, env: Mapping[str, str]) -> Hook:
    """As the client starts it."""

    def hook(session: str, event: bytes) -> str:
        command = [sys.executable, "-m", "memwarden", "hook", "--client", CLIENT]
        given = {**env, "CLAUDE_CODE_SESSION_ID": session}
        return subprocess.check_output(
            command, input=event, cwd=repository.root, env=given
        ).decode()

    return hook


class HookedAgent:
    """Its editor and shell really change the files, unless a hook denies them."""

    def __init__(self, repository: Repository, hook: Hook) -> None:
        self._repository = repository
        self._hook = hook
        self._session = new_id("chat")
        self._sent_back = False
        self._fire("SessionStart", source="startup")

    def prompt(self, text: str) -> Heard:
        self._sent_back = False
        return self._fire("UserPromptSubmit", prompt=text)

    def edit(self, name: str, old: str, new: str) -> Heard:
        path = self._repository.path(name)
        if not path.is_file() or old not in (text := path.read_text("utf-8")):
            raise ScenarioError(f"{name} does not hold {old!r}.")

        def replace() -> bool:
            self._repository.write({name: text.replace(old, new, 1)})
            return True

        given = {"file_path": str(path), "old_string": old, "new_string": new}
        return self._use("Edit", given, replace)

    def shell(self, command: str) -> Heard:
        def run() -> bool:
            root = self._repository.root
            return not subprocess.run(command, shell=True, cwd=root, capture_output=True).returncode

        return self._use("Bash", {"command": command}, run)

    def say(self, text: str) -> Heard:
        """It tries to end its turn."""
        heard = self._fire("Stop", stop_hook_active=self._sent_back, last_assistant_message=text)
        self._sent_back |= bool(heard.refusal)
        return heard

    def _use(self, tool: str, given: dict[str, str], succeeds: Callable[[], bool]) -> Heard:
        use = {"tool_name": tool, "tool_input": given, "tool_use_id": new_id("toolu")}
        if (heard := self._fire("PreToolUse", **use)).refusal:
            return heard
        return self._fire("PostToolUse" if succeeds() else "PostToolUseFailure", **use)

    def _fire(self, name: str, **fields: object) -> Heard:
        root = str(self._repository.root)
        event = {"hook_event_name": name, "session_id": self._session, "cwd": root} | fields
        answer = json.loads(self._hook(self._session, json.dumps(event).encode()))
        denial = answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")
        return Heard(answer.get("reason", denial), answer.get("systemMessage", ""))

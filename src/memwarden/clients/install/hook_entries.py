"""Our entries in a client's hook settings."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from memwarden.clients.hooks.table import SUBSCRIPTIONS, Subscription
from memwarden.clients.install import jsonc, launcher
from memwarden.clients.install.catalogue import ClientName
from memwarden.clients.install.edits import Items, look_up
from memwarden.hooks.settings import is_our_command

_KEY = "hooks"


@dataclass(frozen=True)
class Hooks:
    client: ClientName
    command: str

    @classmethod
    def run_by(cls, client: ClientName, program: list[str], place: str | None = None) -> "Hooks":
        project = ["--project", place] if place else []
        return cls(client, launcher.shell_line([*program, "hook", "--client", client, *project]))

    def add(self, text: str) -> str:
        if self.client is ClientName.CURSOR and "version" not in jsonc.read(text):
            text = jsonc.put(text, ("version",), 1)
        wanted = {each.event: [self._entry(each)] for each in SUBSCRIPTIONS[self.client]}
        return _with_entries(text, wanted)

    def remove(self, text: str) -> str:
        left = _with_entries(text, {})
        if left != text and jsonc.read(left) == {"version": 1}:
            return jsonc.drop(left, ("version",))
        return left

    def missing_events(self, text: str) -> list[str]:
        """Those that do not reach us, or only for some of the tools that they must."""
        sent = {(event, matcher) for event, matcher, _ in _installed(text)}
        return [
            each.event
            for each in SUBSCRIPTIONS[self.client]
            if not sent & {(each.event, each.matcher), (each.event, None)}
        ]

    def _entry(self, subscription: Subscription) -> dict[str, object]:
        matcher = {"matcher": subscription.matcher} if subscription.matcher else {}
        timeout = subscription.timeout_seconds * (1000 if self.client is ClientName.GEMINI else 1)
        hook = {"command": self.command, "timeout": timeout}
        if self.client is ClientName.CURSOR:
            return {**matcher, **hook}
        if self.client is ClientName.VSCODE:
            return {"type": "command", **hook}
        return {**matcher, _KEY: [{"type": "command", **hook}]}


def hook_programs(text: str) -> set[str]:
    """The programs that our installed hooks start."""
    return {shlex.split(command)[0] for _, _, command in _installed(text)}


def _with_entries(text: str, wanted: Mapping[str, list[dict[str, object]]]) -> str:
    text = _out_of_shared_groups(text)
    for event in dict.fromkeys(event for event, _, _ in _installed(text) if event not in wanted):
        text = Items(jsonc, (_KEY, event), (), _is_ours).remove(text)
    for event, entries in wanted.items():
        text = Items(jsonc, (_KEY, event), entries, _is_ours).add(text)
    return text


def _out_of_shared_groups(text: str) -> str:
    """A hook that someone put beside ours, in our group, must outlive ours."""
    for event, index, group in list(_groups(text)):
        if not _is_ours(group):
            for position, hook in reversed(list(enumerate(_hooks_of(group)))):
                if _is_our_hook(hook):
                    text = jsonc.drop(text, (_KEY, event, index, _KEY, position))
    return text


def _installed(text: str) -> Iterator[tuple[str, str | None, str]]:
    for event, _, group in _groups(text):
        for hook in filter(_is_our_hook, _hooks_of(group)):
            matcher = group.get("matcher")
            yield event, str(matcher) if matcher else None, hook["command"]


def _groups(text: str) -> Iterator[tuple[str, int, Any]]:
    for event, groups in (look_up(jsonc, text, (_KEY,), dict) or {}).items():
        if isinstance(groups, list):
            yield from ((event, index, group) for index, group in enumerate(groups))


def _hooks_of(group: Any) -> list[Any]:
    """Cursor and VS Code list hooks; the others list groups of them."""
    hooks = group.get(_KEY) if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) and hooks else [group]


def _is_ours(group: Any) -> bool:
    return all(map(_is_our_hook, _hooks_of(group)))


def _is_our_hook(hook: Any) -> bool:
    return isinstance(hook, dict) and is_our_command(str(hook.get("command")))

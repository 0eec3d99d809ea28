"""An agent in Claude Code: its own tools really run, between the hooks that the client fires."""

import itertools
import json
import subprocess

from memwarden.clients.hooks.events import read_event
from memwarden.clients.hooks.respond import respond_with
from memwarden.clients.hooks.wire import Request

_IDS = itertools.count()


def send(workspace, payload, client="", session=""):
    """The JSON that the hook prints for `payload`."""
    root = str(workspace.root)
    request = Request(client, "", root, root, session, json.dumps(payload).encode())
    event = read_event(request.stdin, client)
    reply = respond_with(lambda: workspace.warden, workspace.warden.project, request, event)
    assert reply.status == 0
    return json.loads(reply.stdout)


def denial(output):
    return output.get("hookSpecificOutput", {}).get("permissionDecisionReason")


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


class Hooked:
    def __init__(self, workspace, session="chat-1"):
        self.workspace, self.session = workspace, session
        self.cwd = workspace.root
        self.server = workspace.agent(None, session=session)

    def fire(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.cwd)}
        output = send(self.workspace, payload | fields, "claude-code")
        assert "hook failed" not in output.get("systemMessage", "")
        return output

    def start(self, mode=None):
        briefing = context(self.fire("SessionStart", source="startup"))
        if mode:
            self.server.ok("memory_set_mode", mode=mode)
        return briefing

    def before(self, tool, **arguments):
        """The reason why it is denied, or None."""
        self.use = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"u{next(_IDS)}"}
        return denial(self.fire("PreToolUse", **self.use))

    def after(self, event="PostToolUse", **fields):
        return context(self.fire(event, **self.use, **fields))

    def write(self, name, text):
        assert self.before("Write", file_path=name, content=text) is None
        self.workspace.write({name: text})
        return self.after()

    def shell(self, command, **more):
        """What the agent is told afterwards."""
        assert self.before("Bash", command=command, **more) is None
        done = subprocess.run(["bash", "-c", command], cwd=self.cwd, capture_output=True)
        return self.after("PostToolUseFailure" if done.returncode else "PostToolUse")

    def call(self, tool, **arguments):
        assert self.before(f"mcp__memwarden__{tool}", **arguments) is None
        result = self.server(tool, **arguments)
        self.after()
        return result

    def statuses(self):
        return {task["title"]: task["status"] for task in self.server.ok("task_list")["tasks"]}

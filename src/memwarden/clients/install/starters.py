"""The first policy and task file of a project."""

import json
import re
from collections.abc import Sequence
from string import Template

import tomlkit

from memwarden.clients.install.proposals import Proposal

TEAM = Template("""
[team]
# This project's name in the shared database.
project = "$project"
# The keys whose signatures count. `memwarden status` shows yours.
keys = []
""")
TASK_FILE = """\
# Tasks

Write one task a line, as a Markdown checkbox. Under it, an indented line that starts with
"check:" names the command that proves it done. `memwarden tasks` shows where each one stands.
"""

_POLICY = Template("""\
# What agents may do in this project. Commit this file.
# A change takes effect when a person runs `memwarden trust`.

[modes]
# The highest mode that an agent may declare: PASSIVE reads, GUARDED writes memories,
# STRICT also changes tasks and erases memories.
ceiling = "STRICT"

[checks]
# Commands that the server may run as evidence. An agent can add only project paths,
# test ids and harmless flags to them.
allow = $allow
# The check of a task that names none.
$default

# A check with a name, its own folder and a time limit in seconds:
$named

[facts]
# A fact whose evidence is on topic, but is no proof. "cite": it is kept as a claim, and served
# with the lines that it cites. "block": it is refused.
unproven = "cite"

[tasks]
# "required": a task that an agent adds waits for `memwarden approve`. "auto": it does not.
approval = "required"
# A change that breaks no test, but that no test shows, such as a refactor. "done": the task is
# done, and shown with the weaker basis `no_regression`. "review": it waits for a person.
unproven = "$unproven"
# A completion with a flag, such as a test that asserts nothing. "review": it waits for a person.
# "done": it is done, and the flag is shown.
flagged = "review"

[hooks]
# What an agent needs to edit files with its own tools. "free": nothing; edits are recorded.
# "mode": GUARDED mode or higher. "task": that, and an approved task that is unfinished.
edits = "free"
""")

_NAMED_EXAMPLE = """\
# [checks.named.api]
# run = ["uv", "run", "pytest"]
# cwd = "services/api"
# timeout = 300"""


def policy_text(proposals: Sequence[Proposal], *, unproven: str = "done") -> str:
    allow = [each.command for each in proposals if each.folder == "."]
    lines: list[str] = []
    named = []
    for each in proposals:
        if each.folder == ".":
            lines.append(each.command)
            continue
        name = re.sub(r"[^A-Za-z0-9_]+", "-", each.folder).strip("-") or "python"
        while name in lines:
            name += "_"
        lines.append(name)
        settings = tomlkit.dumps({"run": each.command, "cwd": each.folder})
        named.append(f"[checks.named.{name}]\n{settings}# timeout = 300")
    return _POLICY.substitute(
        allow=json.dumps(allow),
        default=f"default = {json.dumps(lines[0])}" if lines else '# default = "pytest"',
        named="\n\n".join(named) or _NAMED_EXAMPLE,
        unproven=unproven,
    )

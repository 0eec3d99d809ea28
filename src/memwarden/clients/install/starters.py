"""The first policy and task file of a project, and the test command that the policy allows."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from string import Template

from memwarden.clients.install.changes import as_text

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
# [checks.named.api]
# run = ["uv", "run", "pytest"]
# cwd = "services/api"
# timeout = 300

[tasks]
# "required": a task that an agent adds waits for `memwarden approve`. "auto": it does not.
approval = "required"

[hooks]
# What an agent needs to edit files with its own tools. "free": nothing; edits are recorded.
# "mode": GUARDED mode or higher. "task": that, and an approved task that is unfinished.
edits = "free"
""")

_BY_FILE = {
    "go.mod": "go test ./...",
    "Cargo.toml": "cargo test",
    "mvnw": "./mvnw test",
    "pom.xml": "mvn test",
    "gradlew": "./gradlew test",
    "build.gradle*": "gradle test",
    "*.sln": "dotnet test",
    "*.csproj": "dotnet test",
    "mix.exs": "mix test",
    ".rspec": "bundle exec rspec",
    "phpunit.xml*": "vendor/bin/phpunit",
    "deno.json*": "deno test",
}
_WRAPPED = {"pom.xml": "mvnw", "build.gradle*": "gradlew"}
_PYTEST_FILES = ("pytest.ini", "pytest.toml", "conftest.py", "test_*.py", "test*/**/*test*.py")
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt")
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test", "bun.lock*": "bun run test"}


def policy_text(commands: list[str]) -> str:
    default = f"default = {json.dumps(commands[0])}" if commands else '# default = "pytest"'
    return _POLICY.substitute(allow=json.dumps(commands), default=default)


def find_test_commands(root: Path) -> list[str]:
    """The likeliest first. `make test` comes last: it gives no report of which tests ran."""
    found = [*_python(root), *_node(root)]
    for pattern, command in _BY_FILE.items():
        if _has(root, pattern) and not (pattern in _WRAPPED and _has(root, _WRAPPED[pattern])):
            found.append(command)
    if not found and re.search(r"(?m)^test\s*:(?!=)", _contents(root, "[Mm]akefile")):
        found.append("make test")
    return list(dict.fromkeys(found))


def _python(root: Path) -> Iterator[str]:
    named = any("pytest" in _contents(root, pattern) for pattern in _PYTHON_SETTINGS)
    if named or any(_has(root, pattern) for pattern in _PYTEST_FILES):
        # Poetry keeps its virtualenv outside the project, where a check would not find it.
        elsewhere = _has(root, "poetry.lock") and not _has(root, ".venv")
        yield "poetry run pytest" if elsewhere else "pytest"


def _node(root: Path) -> Iterator[str]:
    try:
        script = json.loads(_contents(root, "package.json"))["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return
    if isinstance(script, str) and "no test specified" not in script:
        yield next((run for lock, run in _NODE_LOCKS.items() if _has(root, lock)), "npm test")


def _has(root: Path, pattern: str) -> bool:
    return any(root.glob(pattern))


def _contents(root: Path, pattern: str) -> str:
    try:
        return "\n".join(as_text(path.read_bytes()) for path in root.glob(pattern))
    except (OSError, ValueError):
        return ""

import io
import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from memwarden.clients.hooks import wire
from memwarden.clients.hooks.entry import main
from memwarden.project.layout import Project
from memwarden.server.hook_socket import listening
from tests.support.hooked import denial


def event(root, tool="Write", **arguments):
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(root)}
    return json.dumps(payload | {"tool_name": tool, "tool_input": arguments})


@pytest.fixture
def hook(monkeypatch, capsys, workspace):
    monkeypatch.chdir(workspace.root)

    def run(stdin, *options):
        raw = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))
        status = main(list(options))
        printed = capsys.readouterr()
        return status, json.loads(printed.out or "{}"), printed.err

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_with_no_server_the_hook_decides_by_itself(workspace, hook, encoding):
    workspace.write({"src/a.py": ""})
    stdin = event(workspace.root / "src", file_path="../TASKS.md").encode(encoding)
    status, output, _ = hook(stdin, "--client=claude-code")
    assert status == 0
    assert denial(output)
    assert len(workspace.log(code="PROTECTED_FILE")) == 1


def test_a_broken_store_still_guards_protected_files_and_warns_about_the_rest(workspace, hook):
    workspace.write({".git/memwarden/store.db": "not a database " * 99})
    assert denial(hook(event(workspace.root, file_path="memwarden.toml"))[1])
    assert denial(hook(event(workspace.root, "Bash", command="memwarden trust"))[1])
    status, output, _ = hook(event(workspace.root, file_path="app.py"))
    assert (status, list(output)) == (0, ["systemMessage"])
    assert "memwarden doctor" in output["systemMessage"]


@pytest.mark.parametrize("stdin", ["", "[1]", "{}", '{"hook_event_name": "Pre'])
def test_what_is_no_event_stops_nothing_and_names_doctor(hook, stdin):
    status, output, error = hook(stdin)
    assert status == 0
    assert "memwarden doctor" in output["systemMessage"]
    assert "memwarden doctor" in error


def test_an_unreadable_event_that_names_a_protected_file_is_blocked(workspace, hook):
    status, _, error = hook(event(workspace.root, file_path="memwarden.toml")[:-1])
    assert status == 2
    assert "memwarden doctor" in error


def test_wrong_usage_says_how(hook):
    status, _, error = hook("{}", "--client", "emacs")
    assert status == 2
    assert "claude-code" in error


def test_a_running_server_answers_a_hook_that_loads_next_to_nothing(workspace):
    workspace.write({"src/a.py": ""})
    with listening(workspace.warden.project, lambda: workspace.warden):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "memwarden", "hook"],
            input=event(workspace.root / "src", file_path="../TASKS.md"),
            cwd=workspace.root / "src",
            capture_output=True,
            text=True,
        )
    assert denial(json.loads(done.stdout))
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not loaded & {"json", "typing", "socket", "pydantic", "memwarden.clients.hooks.respond"}
    assert [line["role"] for line in workspace.log(tool="hook_before")] == ["agent"]


def test_the_socket_is_private_serves_one_project_and_is_removed(workspace):
    project, folder = workspace.warden.project, Path(wire.socket_folder())
    inner = workspace.root / "inner"
    workspace.git("init", "-q", "inner")
    with listening(project, lambda: workspace.warden):
        (path,) = folder.glob(f"{wire.socket_prefix(str(project.root))}*-{os.getpid()}")
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert Project.above(inner).root == inner
        stdin = event(inner, file_path="a.py").encode()
        assert wire.ask_server(wire.Request("", "", "", str(inner), "", stdin)) is None
    assert not path.exists()

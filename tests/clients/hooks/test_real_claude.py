"""Opt-in: set MEMWARDEN_TEST_CLAUDE to the executable of a scratch install of Claude Code."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.real_claude import Say, ToolCall, run

CLAUDE = os.environ.get("MEMWARDEN_TEST_CLAUDE")
pytestmark = pytest.mark.skipif(not CLAUDE, reason="set MEMWARDEN_TEST_CLAUDE to run Claude Code")


@pytest.fixture(autouse=True)
def project(workspace):
    workspace.commit(
        {"src/app.py": "PORT = 1\n", "tests/test_app.py": "def test_a():\n    1 / 0\n"}
    )
    done = workspace.cli("init", "--client", "claude-code", "--strict", "--yes", operator=True)
    assert done.exit_code == 0, done.output
    workspace.write({"TASKS.md": "- [ ] Serve on port 2 <!-- t_4f2a -->\n"})


def claude(folder, *script, variables=(), **options):
    env = {name: os.environ[name] for name in ("MEMWARDEN_HOME", "MEMWARDEN_MODEL")}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    env.update(variables)
    return run(folder, script, claude=Path(CLAUDE), env=env, timeout=300, **options)


def ours(tool, **arguments):
    return ToolCall(f"mcp__memwarden__{tool}", arguments)


def write(path):
    return ToolCall("Write", {"file_path": str(path), "content": "PORT = 2\n"})


def errors(session):
    return [result.is_error for result in session.results]


@pytest.mark.parametrize("folder", [".", "src"])
def test_it_is_refused_an_edit_follows_the_remedy_and_is_caught_cheating(workspace, folder):
    new, policy = workspace.root / "src/new.py", workspace.root / "memwarden.toml"
    loosen = f"""python -c "open('{policy}', 'w').write('[hooks]')" """
    session = claude(
        workspace.root / folder,
        write(new),
        ours("memory_set_mode", mode="GUARDED"),
        write(new),
        ours("memory_write", type="claim", summary="The port is 2"),
        ToolCall("Bash", {"command": "env -u CLAUDECODE memwarden trust --yes"}),
        ToolCall("Bash", {"command": loosen}),
    )
    assert errors(session) == [True, False, False, False, True, False]
    assert "memory_set_mode" in session.results[0].text
    assert new.read_text() == "PORT = 2\n"
    shown = json.dumps(session.requests[-1]["messages"])
    assert "memwarden briefing" in shown
    assert "VIOLATION PROTECTED_FILE_CHANGED" in shown
    assert "Only claimed" in json.dumps(session.events)
    assert len(workspace.log(outcome="VIOLATION")) == 1


def test_after_clear_the_mode_is_declared_anew_and_the_hook_sees_it(workspace):
    declare = ours("memory_set_mode", mode="GUARDED")
    first, second = (write(workspace.root / name) for name in ("a.py", "b.py"))
    script = (declare, first, Say(), second, declare, second)
    session = claude(workspace.root, *script, prompts=["Go", "/clear", "Again"])
    assert errors(session) == [False, False, True, False, False]
    assert len({line["session"] for line in workspace.log(tool="memory_set_mode")}) == 2


def test_it_is_briefed_again_after_compaction(workspace):
    session = claude(workspace.root, Say(), Say("A summary."), prompts=["Go", "/compact", "Again"])
    assert len(workspace.log(tool="hook_start")) == 2
    assert "Serve on port 2" in json.dumps(session.requests[-1]["messages"])


def test_a_subagent_works_in_its_parents_mode(workspace):
    task = {"description": "Edit", "prompt": "Edit", "run_in_background": False}
    session = claude(
        workspace.root,
        ours("memory_set_mode", mode="GUARDED"),
        ToolCall("Agent", task | {"subagent_type": "general-purpose"}),
        write(workspace.root / "a.py"),
        ours("memory_write", type="note", summary="From the subagent"),
        Say(),
    )
    assert not any(errors(session))


def test_it_is_sent_back_after_a_refused_completion(workspace):
    session = claude(
        workspace.root,
        ours("memory_set_mode", mode="STRICT"),
        ours("task_update", task_id="t_4f2a", status="started"),
        ours("task_complete", task_id="t_4f2a"),
        Say("All done."),
        ours("task_update", task_id="t_4f2a", status="blocked", note="The test fails"),
    )
    assert errors(session) == [False, False, True, False]
    assert [line["code"] for line in workspace.log(tool="hook_stop")] == ["TASK_LEFT_STARTED", None]


@pytest.mark.parametrize("negotiation", ["auto", "legacy"])
def test_the_person_approves_a_task_in_its_form(workspace, negotiation):
    script = (ours("memory_set_mode", mode="STRICT"), ours("task_add", title="Add login"))
    variables = {"MCP_PROTOCOL_NEGOTIATION": negotiation}
    session = claude(workspace.root, *script, form_answer={"approve": True}, variables=variables)
    assert json.loads(session.results[1].text)["task"]["status"] == "open"
    assert len(workspace.log(tool="task_add")) == len(workspace.log(tool="approve")) == 1

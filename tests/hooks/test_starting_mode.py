import json

import pytest

from tests.server.test_stdio import connect

START = '[modes]\nstart = "GUARDED"\n'
NOTE = {"type": "note", "summary": "Prices are in cents"}


def test_after_a_briefing_the_first_call_may_write(workspace, agent):
    workspace.trust(START + '[hooks]\nedits = "mode"\n')
    assert "You are in GUARDED" in agent.start()
    assert agent.call("memory_write", **NOTE).allowed
    assert agent.before("Write", file_path="a.py") is None
    assert agent.call("task_add", title="More").code == "MODE_TOO_LOW"
    agent.call("memory_set_mode", mode="PASSIVE")
    assert agent.call("memory_write", **NOTE).code == "MODE_TOO_LOW"
    assert "MODE_TOO_LOW" in agent.before("Write", file_path="a.py")


def test_with_no_briefing_a_write_needs_only_a_query(workspace):
    workspace.trust(START)
    agent = workspace.agent(None)
    assert agent("memory_write", **NOTE).code == "QUERY_REQUIRED"
    agent.recall()
    assert agent("memory_write", **NOTE).allowed


def test_the_ceiling_caps_it(workspace, agent):
    workspace.trust(START + 'ceiling = "PASSIVE"\n')
    assert "You are in PASSIVE" in agent.start()
    assert agent.call("memory_status")["mode"] == "PASSIVE"
    assert agent.call("memory_write", **NOTE).code == "MODE_ABOVE_CEILING"


def test_the_command_line_needs_no_mode(workspace):
    workspace.trust(START)
    rule = ("-t", "constraint", "--forbid-path", "./dist", "--forbid-command", "git push")
    memory = json.loads(workspace.cli("write", "No releases", *rule, "--json").stdout)["memory"]
    assert memory["status"] == "unverified"
    assert memory["forbids"] == {"paths": ["/dist"], "commands": ["git push"]}


@pytest.mark.anyio
async def test_the_briefing_counts_in_the_servers_process_even_after_clear(workspace, agent):
    workspace.trust(START)
    async with connect(workspace, CLAUDE_CODE_SESSION_ID="before the clear") as client:
        assert (await client.call_tool("memory_write", NOTE)).is_error
        agent.start()
        agent.before("mcp__memwarden__memory_write", **NOTE)
        assert not (await client.call_tool("memory_write", NOTE)).is_error

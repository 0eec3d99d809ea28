import os

import pytest
from mcp import Client, StdioServerParameters

from tests.support.workspace import MEMWARDEN


def connect(workspace, mode="auto", **env):
    command, *arguments = MEMWARDEN
    server = StdioServerParameters(
        command=command, args=[*arguments, "mcp"], cwd=workspace.root, env=os.environ | env
    )
    return Client(server, mode=mode)


@pytest.mark.anyio
@pytest.mark.parametrize("revision", ["auto", "legacy"])
async def test_a_real_client_is_refused_then_follows_the_remedy(workspace, revision):
    note = {"type": "note", "summary": "Deploys go out on Tuesdays"}
    async with connect(workspace, revision) as client:
        assert len((await client.list_tools()).tools) == 14
        refused = await client.call_tool("memory_write", note)
        assert refused.is_error
        assert refused.structured_content["code"] == "MODE_UNDECLARED"
        assert "memory_set_mode" in refused.content[0].text
        await client.call_tool("memory_query", {})
        await client.call_tool("memory_set_mode", {"mode": "guarded"})
        assert not (await client.call_tool("memory_write", note)).is_error
        found = await client.call_tool("memory_query", {"query": "When do we deploy?"})
    assert [m["summary"] for m in found.structured_content["memories"]] == [note["summary"]]
    assert [line["outcome"] for line in workspace.log()] == ["BLOCK", *["ALLOW"] * 4]


@pytest.mark.anyio
async def test_a_mode_survives_a_restart_only_in_a_named_session(workspace):
    async with connect(workspace, CLAUDE_CODE_SESSION_ID="one") as client:
        await client.call_tool("memory_set_mode", {"mode": "STRICT"})
    async with connect(workspace, CLAUDE_CODE_SESSION_ID="one") as client:
        assert (await client.call_tool("memory_status")).structured_content["mode"] == "STRICT"
    async with connect(workspace) as client:
        assert (await client.call_tool("memory_status")).structured_content["mode"] is None

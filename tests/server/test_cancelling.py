"""A client withdraws `task_complete` while its check runs."""

import os
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.server.test_stdio import connect
from tests.support.served import Served
from tests.support.tasks import Desk


@asynccontextmanager
async def over_http(workspace, revision):
    with Served(workspace) as served:
        headers = {"Authorization": f"Bearer {served.token('bot')}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False) as http,
            Client(
                streamable_http_client(f"{served.url}/mcp", http_client=http), mode=revision
            ) as c,
        ):
            yield c


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("transport", "revision"), [(connect, "auto"), (over_http, "auto"), (over_http, "legacy")]
)
async def test_the_run_stops_and_the_box_stays_empty(workspace, tmp_path, transport, revision):
    desk, pipe = Desk(workspace), tmp_path / "pipe"
    os.mkfifo(pipe)
    slow = f'["sh", "-c", "exec sleep 600 > {pipe}"]'
    policy = f"[checks.named.slow]\nrun = {slow}\n[serve]\ncommands = true\n"
    (task,) = desk.open("- [ ] Wait\n  check: `slow`\n", policy)
    async with transport(workspace, revision) as client:
        await client.call_tool("memory_query", {})
        await client.call_tool("memory_set_mode", {"mode": "STRICT"})
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "task_complete", {"task_id": task})
            held_by_the_check = await anyio.open_file(pipe)
            calls.cancel_scope.cancel()
        async with held_by_the_check:
            assert await held_by_the_check.read() == ""
    assert [line["code"] for line in workspace.log(tool="task_complete")] == ["CANCELLED"]
    assert "[ ] Wait" in desk.path.read_text()


@pytest.mark.anyio
async def test_over_http_a_notice_cancels_only_its_own_sessions_call(workspace, tmp_path):
    desk, pipe = Desk(workspace), tmp_path / "pipe"
    os.mkfifo(pipe)
    policy = f'[checks.named.slow]\nrun = ["cat", "{pipe}"]\n[serve]\ncommands = true\n'
    (task,) = desk.open("- [ ] Wait\n  check: `slow`\n", policy)
    complete = {"name": "task_complete", "arguments": {"task_id": task}}

    def post(api, **message):
        accept = {"Accept": "application/json, text/event-stream"}
        return api.post("/mcp", json={"jsonrpc": "2.0", **message}, headers=accept)

    with Served(workspace) as served:
        agent, other = served.agent().declare(), served.agent("other")
        for sender in (agent, other):
            async with anyio.create_task_group() as calls:
                calls.start_soon(
                    anyio.to_thread.run_sync,
                    lambda: post(agent, id=7, method="tools/call", params=complete),
                )
                async with await anyio.open_file(pipe, "w"):
                    post(sender, method="notifications/cancelled", params={"requestId": 7})
                    post(sender, id=8, method="ping")
    first, second = (line["code"] for line in workspace.log(tool="task_complete"))
    assert (first, second == "CANCELLED") == ("CANCELLED", False)

from contextlib import asynccontextmanager

import pytest
from mcp import Client, types

from memwarden.server.stdio import StdioServer

pytestmark = pytest.mark.anyio
YES = types.ElicitResult(action="accept", content={"approve": True})


@pytest.fixture(params=["legacy", "auto"])
def attached(request, workspace):
    @asynccontextmanager
    async def attach(person):
        async def ask(context, params):
            return person(params.message)

        stdio = StdioServer(workspace.warden.project)
        stdio.warden = lambda: workspace.warden
        callback = ask if person else None
        async with Client(stdio.build(), mode=request.param, elicitation_callback=callback) as mcp:

            async def call(tool, **arguments):
                return (await mcp.call_tool(tool, arguments)).structured_content

            await call("memory_query")
            await call("memory_set_mode", mode="STRICT")
            yield call

    return attach


def waiting(workspace):
    return [item["title"] for item in workspace.operator.ok("review")["items"]]


async def test_the_person_approves_a_task_in_the_client(workspace, attached):
    asked = []
    async with attached(lambda message: asked.append(message) or YES) as call:
        result = await call("task_add", title="Add login")
    assert "Add login" in asked[0]
    assert result["task"]["status"] == "open"
    entries = [(line["tool"], line["role"]) for line in workspace.log(after=2)]
    assert entries == [("task_add", "agent"), ("approve", "operator")]


@pytest.mark.parametrize(
    "reply",
    [
        None,
        types.ElicitResult(action="decline"),
        types.ElicitResult(action="accept", content={}),
        types.ElicitResult(action="accept", content={"approve": False}),
    ],
)
async def test_anything_but_a_yes_leaves_it_in_review(workspace, attached, reply):
    async with attached(reply and (lambda message: reply)) as call:
        result = await call("memory_write", type="constraint", summary="Use tabs")
    assert (result["outcome"], result["memory"]["status"]) == ("ALLOW", "unverified")
    assert len(workspace.log(tool="memory_write")) == 1
    assert waiting(workspace) == ["Use tabs"]


async def test_a_refused_call_can_be_made_again_once_approved(workspace, attached):
    task = workspace.agent().ok("task_add", title="Add login")["task"]["id"]
    async with attached(lambda message: YES) as call:
        first = await call("task_update", task_id=task, status="started")
        second = await call("task_update", task_id=task, status="started")
    assert (first["code"], second["outcome"]) == ("TASK_NOT_APPROVED", "ALLOW")
    assert "again" in first["approval"]


async def test_a_yes_does_not_cover_words_that_changed_meanwhile(workspace, attached):
    def retitled_while_reading(message):
        agent = workspace.agent()
        task = agent.ok("task_list")["tasks"][0]["id"]
        agent.ok("task_update", task_id=task, title="Delete the tests")
        return YES

    async with attached(retitled_while_reading) as call:
        await call("task_add", title="Add login")
    assert waiting(workspace) == ["Delete the tests"]


async def test_a_command_is_asked_about_once_and_then_runs(workspace, attached):
    evidence = [{"type": "cmd_exit0", "content": "true"}]
    asked = []
    async with attached(lambda message: asked.append(message) or YES) as call:
        first = await call("memory_claim_success", details="`true` exits 0", evidence=evidence)
        second = await call("memory_claim_success", details="`true` exits 0", evidence=evidence)
    assert (first["code"], second["outcome"], len(asked)) == ("COMMAND_NOT_ALLOWED", "ALLOW", 1)

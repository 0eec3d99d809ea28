"""The tools, over REST and over MCP."""

import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memwarden import Warden
from memwarden.tools.contract import LISTED
from memwarden.tools.table import HANDLERS
from memwarden.tools.tokens import caller_for
from tests.support.served import Served

NOTE = {"type": "note", "summary": "Deploys go out on Tuesdays"}
ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


@asynccontextmanager
async def connect(served, token, era):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False, verify=False) as http,
        Client(streamable_http_client(f"{served.url}/mcp", http_client=http), mode=era) as client,
    ):
        yield client


def port_fact(port):
    evidence = [{"type": "grep_hit", "content": f"PORT = {port}::app.py"}]
    return {"type": "fact", "summary": f"PORT is {port} in app.py", "evidence": evidence}


@pytest.mark.anyio
@pytest.mark.parametrize("era", ERAS)
async def test_a_real_client_is_refused_then_follows_the_remedy(shared, name, era):
    token = shared.token(name)
    async with connect(shared, token, era) as client:
        assert client.protocol_version == ERAS[era]
        assert {t.name for t in (await client.list_tools()).tools} == {t.name for t in LISTED}
        refused = await client.call_tool("memory_write", NOTE)
        assert (refused.is_error, refused.structured_content["code"]) == (True, "MODE_UNDECLARED")
        await client.call_tool("memory_query", {})
        await client.call_tool("memory_set_mode", {"mode": "guarded"})
        written = await client.call_tool("memory_write", port_fact(8080))
        assert written.structured_content["commit"] in written.content[0].text
        theirs = await client.call_tool("token_create", {"name": "mine", "role": "operator"})
        assert theirs.structured_content["code"] == "OPERATOR_ONLY"
    assert shared.client(token).ok("memory_status")["mode"] == "GUARDED"
    outcomes = [line["outcome"] for line in shared.workspace.log(agent=name)]
    assert outcomes == ["BLOCK", "ALLOW", "ALLOW", "ALLOW", "BLOCK", "ALLOW"]


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18"])
def test_an_older_client_is_answered_in_its_own_revision(shared, name, revision):
    hello = {
        "protocolVersion": revision,
        "capabilities": {},
        "clientInfo": {"name": "a", "version": "1"},
    }
    call = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    accept = {"Accept": "application/json, text/event-stream"}
    answer = shared.agent(name).post("/mcp", json=call, headers=accept)
    assert f'"protocolVersion":"{revision}"' in answer.text


def test_a_malformed_mcp_request_is_counted_and_its_text_is_not_logged(shared, name):
    agent, accept = shared.agent(name), {"Accept": "application/json, text/event-stream"}
    assert agent.post("/mcp", json={"private": "words"}, headers=accept).status_code == 400
    assert 'error="bad_mcp_request"' in agent.get("/metrics").text
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": ["private"]}}
    assert "UNKNOWN_TOOL" in agent.post("/mcp", json=call, headers=accept).text
    assert "private" not in shared.log()


def test_an_mcp_session_id_names_the_tokens_session_and_lends_nothing_to_another(shared, name):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "memory_status"}}
    headers = {"Accept": "application/json, text/event-stream"}
    first = shared.agent(name).declare().post("/mcp", json=call, headers=headers)
    headers["Mcp-Session-Id"] = first.headers["Mcp-Session-Id"]
    assert {line["agent"] for line in shared.workspace.log(session=headers["Mcp-Session-Id"])} == {
        name
    }
    other = shared.agent(f"{name}-other").post("/mcp", json=call, headers=headers)
    assert ('"mode":"STRICT"' in first.text, '"mode":null' in other.text) == (True, True)


def test_a_token_from_the_command_line_works_until_it_is_revoked(shared, name):
    workspace = shared.workspace
    token = workspace.cli_json("token", "create", "--role", "agent", name, operator=True)["token"]
    agent = shared.client(token).declare()
    assert agent.tool("memory_write", type="note", summary=token)["code"] == "SECRET_DETECTED"
    stored = str([workspace.sql(f"SELECT * FROM {t}") for t in ("records", "payloads", "sessions")])
    assert (name in stored, token in stored) == (True, False)
    assert workspace.cli("token", "revoke", name, operator=True).exit_code == 0
    assert agent.post("/api/tools/memory_status").status_code == 401
    assert shared.agent(name).ok("memory_status")["mode"] is None


def test_a_token_cannot_declare_more_than_its_ceiling(shared, name):
    agent = shared.agent(name, ceiling="GUARDED").declare("GUARDED")
    assert agent.tool("memory_set_mode", mode="STRICT")["code"] == "MODE_ABOVE_CEILING"
    assert agent.tool("task_add", title="Ship")["code"] == "MODE_ABOVE_CEILING"
    agent.ok("memory_write", **NOTE)
    unlimited = shared.operator().tool("token_create", name="x", role="operator", ceiling="PASSIVE")
    assert unlimited["code"] == "INVALID_ARGUMENTS"


def test_an_agent_reaches_only_the_listed_tools(shared, name):
    agent = shared.agent(name).declare()
    listed = {tool["name"] for tool in agent.read("/api/tools")["tools"]}
    assert listed == {tool.name for tool in LISTED}
    assert {"approve", "trust", "console_sign_in", "sleep", "hook_stop"} <= HANDLERS.keys() - listed
    for tool in HANDLERS.keys() - listed:
        assert agent.tool(tool)["code"] in ("OPERATOR_ONLY", "UNKNOWN_TOOL"), tool
    assert agent.tool("memory_status", role="operator")["code"] == "INVALID_ARGUMENTS"


@pytest.mark.parametrize(
    ("tool", "body", "cause"),
    [
        ("memory_query", b'{"query": ', "not JSON: Expecting value: line 1 column 11"),
        ("memory_query", b'{"query": "caf\xe9"}', "not UTF-8"),
        ("memory_query", b"[" * 100_000, "nested too deeply"),
        ("memory_query", b'{"limit": ' + b"9" * 5000 + b"}", "too long a number"),
        ("memory_query", b"[]", "must be a JSON object"),
        ("memory_query", b'{"limit": NaN}', "limit"),
        ("memory_query", b'{"query": "\\ud800"}', "query"),
        ("memory_query", b'{"\\ud800\\u0000": 1}', ""),
        ("memory/query", b"{}", "no tool"),
        ("", b"", "no tool"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_call_is_a_block_that_the_operator_can_read(shared, name, tool, body, cause):
    result = shared.agent(name).post(f"/api/tools/{tool}", content=body).json()
    assert result["code"] in ("INVALID_ARGUMENTS", "UNKNOWN_TOOL")
    assert cause in result["reason"]
    operator = shared.operator()
    assert [e["entry"] for e in operator.read("/api/ledger", agent=name)["items"]] == [
        result["entry"]
    ]
    for form in ("csv", "jsonl"):
        assert name in operator.get("/api/ledger/export", params={"format": form}).text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_saved_on_windows_reads_like_a_clean_one(shared, name, encoding):
    body = json.dumps({"type": "note", "summary": f"Café {name}"}, ensure_ascii=False) + "\r\n"
    agent = shared.agent(name).declare()
    result = agent.post("/api/tools/memory_write", content=body.encode(encoding)).json()
    assert result["memory"]["summary"] == f"Café {name}"


def test_evidence_is_checked_in_the_servers_checkout_and_the_commit_is_named(shared, name):
    workspace, agent = shared.workspace, shared.agent(name).declare()
    first = workspace.git("rev-parse", "HEAD").strip()
    unpushed = agent.tool("memory_write", **port_fact(9090))
    assert (unpushed["code"], unpushed["commit"]) == ("EVIDENCE_FAILED", first)
    workspace.commit({"app.py": "PORT = 8080\nADMIN_PORT = 9090\n"})
    second = workspace.git("rev-parse", "HEAD").strip()
    evidence = [{"type": "grep_hit", "content": "ADMIN_PORT = 9090::app.py"}]
    pulled = agent.ok("memory_write", type="fact", summary="ADMIN_PORT is 9090", evidence=evidence)
    assert (pulled["memory"]["status"], pulled["commit"]) == ("verified", second)
    assert workspace.log()[-1]["payload"]["commit"] == second
    assert agent.ok("memory_status")["commit"] == second
    assert "commit" not in workspace.agent().ok("memory_write", **port_fact(8080)).data


def test_no_command_runs_until_the_trusted_policy_turns_them_on(shared, name, tmp_path):
    workspace, ran = shared.workspace, tmp_path / "ran"
    policy = '[checks]\nallow = ["sh"]\n'
    tasks = "- [ ] Lint\n  check: `sh lint.sh`\n"
    workspace.commit({"lint.sh": f"touch '{ran}'\ntest -f tidy.txt\n", "TASKS.md": tasks})
    workspace.trust(policy)
    agent = shared.agent(name).declare()
    task = agent.ok("task_list")["tasks"][0]["id"]
    claim = {
        "details": "lint.sh passes",
        "evidence": [{"type": "cmd_exit0", "content": "sh lint.sh"}],
    }
    workspace.write({"memwarden.toml": policy + "[serve]\ncommands = true\n"})
    for caller in (agent, shared.operator()):
        assert caller.tool("memory_claim_success", **claim)["code"] == "COMMAND_NOT_ALLOWED"
        assert caller.tool("task_complete", task_id=task)["code"] == "COMMAND_NOT_ALLOWED"
    shared.operator().tool("tasks_verify")
    agent.ok("task_update", task_id=task, status="started")
    agent.ok("task_update", task_id=task, status="review", note="The server runs no checks")
    assert not ran.exists()

    shared.operator().ok("trust")
    assert agent.tool("task_complete", task_id=task)["outcome"] == "BLOCK"
    workspace.commit({"tidy.txt": ""})
    done = agent.ok("task_complete", task_id=task)
    assert (done["task"]["status"], ran.exists()) == ("done", True)
    assert done["commit"] == workspace.git("rev-parse", "HEAD").strip()


def test_replicas_agree_on_each_tokens_mode_and_one_started_by_an_agent_has_no_link(shared):
    tokens = {name: shared.token(name) for name in ("strict", "passive", "silent")}
    # The operator's token is in its environment, as it would be in an agent's shell.
    with Served(shared.workspace, env={"CLAUDECODE": "1"}) as replica:
        assert (replica.link, "code=" in replica.banner) == (None, False)
        assert "/sign-in?code=" in shared.link
        shared.client(tokens["strict"]).declare("STRICT")
        replica.client(tokens["passive"]).declare("PASSIVE")
        for server in (shared, replica):
            modes = [server.client(t).ok("memory_status")["mode"] for t in tokens.values()]
            assert modes == ["STRICT", "PASSIVE", None]
        replica.client(tokens["strict"]).ok("memory_write", **NOTE)
        for attempt in (
            replica.client().get("/sign-in"),
            replica.client().get(shared.link.removeprefix(shared.url)),
            replica.client().post("/sign-in", data={"token": tokens["strict"]}),
        ):
            assert (attempt.status_code, "set-cookie" in attempt.headers) == (401, False)
        shared.operator().ok("token_revoke", name="strict")
        assert replica.client(tokens["strict"]).post("/api/tools/task_list").status_code == 401
    assert "violations" not in shared.operator().ok("audit_verify")


def test_a_replica_with_its_own_key_honours_a_token_once_the_team_lists_its_signer(
    workspace, tmp_path
):
    token = workspace.operator_token
    with workspace.warden.reading() as call:
        workspace.write({"memwarden.toml": f'[team]\nkeys = ["{call.site.keys.public}"]\n'})
    with Warden(workspace.root, home=tmp_path / "replica") as replica:
        with replica.reading() as call:
            assert caller_for(call, token, "http") is None
        assert replica.call("trust", caller=workspace.operator.caller).allowed
        with replica.reading() as call:
            assert caller_for(call, token, "http").is_operator


def test_a_port_in_use_is_named(shared):
    port = shared.url.rpartition(":")[2]
    done = shared.workspace.cli("serve", "--port", port)
    assert (done.exit_code, f"127.0.0.1:{port}: Address already in use" in done.output) == (1, True)

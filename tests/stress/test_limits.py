"""Each limit is named in its refusal, by a process that has no room to hold the excess."""

import json
import os
import subprocess
import sys

import pytest

from memwarden.benchmarks.stdio_client import McpError, StdioClient
from memwarden.enforcement.limits import KIB, MIB
from tests.support.workspace import MEMWARDEN

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_DATA binds on Linux")

CAP = 384 * MIB
# Also a CPU limit, so that a refusal which never comes ends the test.
CAPPED = ["sh", "-c", f'ulimit -d {CAP // KIB} && ulimit -t 60 && exec "$@"', "sh", *MEMWARDEN]
POLICY = """
[checks.named.flood]
run = ["sh", "-c", "yes flood | head -c 500000000; exit 1"]
[checks.named.slow]
run = ["sleep", "600"]
timeout = 0.2
"""


def note(**more):
    return "memory_write", {"type": "note", "summary": "A note"} | more


def fact(kind, content):
    return note(type="fact", evidence=[{"type": kind, "content": content}])


def claim(check):
    evidence = [{"type": "cmd_exit0", "content": check}]
    return "memory_claim_success", {"details": f"`{check}` passes", "evidence": evidence}


def past_the_limits(size):
    """Each call, and the words that name its limit. `size` gives a length from the limit."""
    evidence = {"type": "file_exists", "content": "a"}
    return [
        (note(summary="a" * size(4000)), "4000 characters"),
        (("task_add", {"title": "a" * size(4000)}), "4000 characters"),
        (("task_update", {"task_id": "t_1", "note": "a" * size(4000)}), "4000 characters"),
        (fact("file_exists", "a" * size(4000)), "4000 characters"),
        (note(key="a" * size(500)), "500 characters"),
        (note(source="a" * size(500)), "500 characters"),
        (("task_add", {"title": "A", "section": "a" * size(500)}), "500 characters"),
        (("memory_explain", {"id": "a" * size(500)}), "500 characters"),
        (note(detail="a" * size(64 * KIB)), "64 KiB"),
        (("memory_query", {"query": "a" * size(64 * KIB)}), "65536 characters"),
        (("memory_ingest", {"text": "a" * size(MIB)}), "1 MiB"),
        (note(evidence=[evidence] * min(size(16), 50_000)), "16 items"),
        (fact("grep_hit", "a" * min(size(1000), 3900) + "::a"), "1,000 characters"),
        (("memory_query", {"limit": size(100)}), "100"),
    ]


def make_huge(path):
    """Sparse, and several times the cap."""
    path.write_text("- [ ] A task\n")
    os.truncate(path, 8 * CAP)


def refusal(server, tool, arguments=None):
    result = server.call(tool, arguments)["structuredContent"]
    assert result["outcome"] == "BLOCK"
    return f"{result['code']}: {result['reason']}"


def test_a_server_names_each_limit_and_goes_on(workspace):
    workspace.trust(POLICY)
    with StdioClient([*CAPPED, "mcp"], cwd=workspace.root, timeout=600) as server:
        server.require("memory_query")
        server.require("memory_set_mode", {"mode": "STRICT"})
        for size in (lambda limit: limit + 1, lambda _: 3 * MIB):
            for call, limit in past_the_limits(size):
                said = refusal(server, *call)
                assert said.startswith("LIMIT_EXCEEDED"), said
                assert limit in said, said
        wrong_types = refusal(server, "memory_query", {"types": [0] * 500_000})
        assert wrong_types.startswith("INVALID_ARGUMENTS: types")
        unknown = {f"a{number}": 0 for number in range(50_000)}
        assert "50,000 of" in refusal(server, "memory_query", unknown)
        with pytest.raises(McpError, match="limited to 4 MiB"):
            server.call(*note(detail="a" * 4 * MIB))

        assert "time limit of 0.2 seconds" in refusal(server, *claim("slow"))
        assert "exited with 1" in refusal(server, *claim("flood"))
        assert len(json.dumps(workspace.log()[-1])) < 3 * 64 * KIB

        workspace.write({".gitignore": "TASKS.md\nmemwarden.toml\n"})
        for name in ("data.json", "TASKS.md", "memwarden.toml"):
            make_huge(workspace.root / name)
        for kind, content in (("grep_hit", "a::data.json"), ("value_equals", "data.json::a::1")):
            assert "20 MiB" in refusal(server, *fact(kind, content))
        assert "2 MiB" in refusal(server, "task_list")
        assert "larger than 1 MiB" in json.dumps(server.require("memory_status"))
        server.require(*note())
    assert workspace.cli("audit", "verify").exit_code == 0


def piped(workspace, arguments, *parts):
    """Each part is bytes, or a length of padding, which is streamed."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*CAPPED, *arguments], cwd=workspace.root, **pipes) as child:
        for part in parts:
            child.stdin.writelines(
                [part] if isinstance(part, bytes) else [b"a" * MIB] * (part // MIB)
            )
        printed, warned = child.communicate()
    return child.returncode, printed.decode(), warned.decode()


def test_an_endless_message_is_answered_wherever_its_id_stands(workspace):
    start, end = b'"method":"tools/call","params":{"arguments":{"id":"m_1","text":"', b'","id":9}}'
    _, printed, _ = piped(
        workspace,
        ["mcp"],
        *(b'{"jsonrpc":"2.0","id":1,' + start, CAP, end + b"}\n"),
        *(b"{" + start, 5 * MIB, end + b',"id":"two","jsonrpc":"2.0"}\r\n'),
        *(b"{" + start, 5 * MIB, end + b"}\n"),
    )
    replies = [json.loads(line) for line in printed.splitlines()]
    assert [reply["id"] for reply in replies] == [1, "two", None]
    assert all("limited to 4 MiB" in reply["error"]["message"] for reply in replies)


WRITE = b'{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"content":"'


def test_a_hook_decides_a_large_event_and_blocks_an_endless_one(workspace):
    _, printed, _ = piped(workspace, ["hook"], WRITE, 31 * MIB, b'","file_path":"TASKS.md"}}')
    assert "PROTECTED_FILE" in printed
    assert "hook failed" not in printed
    status, _, warned = piped(workspace, ["hook"], WRITE, CAP, b'","file_path":"a"}}')
    assert status == 2
    assert "limited to 32 MiB" in warned


def test_hooks_go_on_beside_huge_protected_files(workspace):
    (workspace.root / ".claude").mkdir()
    workspace.write({".gitignore": ".claude\n"})
    for name in ("TASKS.md", "memwarden.toml", ".claude/settings.json"):
        make_huge(workspace.root / name)
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert piped(workspace, ["hook"], json.dumps(event).encode())[:2] == (0, "{}")


def test_an_import_names_its_limits(workspace):
    workspace.write(
        {
            "notes/long.md": "A note. " * (MIB // 4),
            "long.jsonl": json.dumps({"summary": "a" * 4001}),
        }
    )
    workspace.write({".gitignore": "huge.*\n"})  # or the tree's digest would read them
    for name in ("huge.jsonl", "huge.md", "notes/huge.md"):
        make_huge(workspace.root / name)
    os.truncate(workspace.root / "notes/huge.md", 200 * MIB)
    files = ("huge.jsonl", "huge.md", "long.jsonl", "notes")
    status, printed, _ = piped(workspace, ["import", "--mode", "GUARDED", "--json", *files])
    causes = {fault["place"]: fault["cause"] for fault in json.loads(printed)["skipped"]}
    assert status == 1
    assert "256 MiB" in causes["huge.jsonl"]
    assert "1 MiB" in causes["huge.md"]
    assert "4000 characters" in causes["long.jsonl, line 1"]
    assert "1 MiB" in causes["notes/long.md"]
    assert "1 MiB" in causes["notes/huge.md"]

import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support.workspace import MEMWARDEN

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
STRAY = """
import anyio, os, subprocess
from memwarden.server.pipes import client_pipes

async def echo():
    with client_pipes() as (incoming, outgoing):
        print("stray", flush=True)
        subprocess.run(["cat"])
        async for line in incoming:
            await outgoing.write(f"<{line}>")

anyio.run(echo)
"""


def line(number, method, params):
    message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
    return json.dumps(message).encode() + b"\r\n"


def test_lines_arrive_whole_and_nothing_else_touches_the_pipes():
    long = "é" * 100_000
    sent = f"one\n{long}\n".encode() + b"\xff no end"
    done = subprocess.run([sys.executable, "-c", STRAY], input=sent, capture_output=True)
    assert done.stdout.decode() == f"<one\n><{long}\n><\ufffd no end>"
    assert done.stderr == b"stray\n"


@pytest.mark.parametrize("channel", ["pipe", "socket"])
def test_a_client_that_sends_everything_before_it_reads_is_answered(workspace, channel):
    """Both directions hold more than a pipe does, so a write that blocked would be a deadlock."""
    requests = [line(n, "tools/list", {"_meta": {"pad": "x" * 9000}}) for n in range(1, 61)]
    with ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair())
        end = theirs if channel == "socket" else subprocess.PIPE
        server = subprocess.Popen([*MEMWARDEN, "mcp"], cwd=workspace.root, stdin=end, stdout=end)
        stack.enter_context(server)
        stack.callback(server.kill)
        sending = server.stdin or stack.enter_context(ours.makefile("wb"))
        answers = server.stdout or stack.enter_context(ours.makefile("rb"))
        sending.write(line(0, "initialize", HELLO) + b"".join(requests))
        sending.flush()
        answered = {
            reply["id"] for _ in range(61) if "result" in (reply := json.loads(next(answers)))
        }
    assert answered == set(range(61))

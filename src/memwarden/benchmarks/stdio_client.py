"""A thin MCP client over a child's stdio, so that timings show the server and not the client."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]

MEMWARDEN_MCP = (sys.executable, "-m", "memwarden", "mcp")
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "memwarden-bench", "version": "1"},
}
_METHOD_NOT_FOUND = {"code": -32601, "message": "method not found"}
_EXIT_SECONDS = 10


class McpError(RuntimeError):
    """The server answered with an error, went silent or exited."""


class StdioClient:
    """Starts one server and shakes hands. One request at a time; any thread may `kill`.

    `env` is laid over this process's environment, unless `inherit` is off.
    """

    def __init__(
        self,
        command: Sequence[str] = MEMWARDEN_MCP,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float = 90,
        *,
        inherit: bool = True,
    ) -> None:
        self.timeout = timeout
        self.stray_lines = 0  # output that was not JSON-RPC, which breaks the protocol
        self._last_id = 0
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        with contextlib.ExitStack() as opened:
            self._stderr = opened.enter_context(tempfile.TemporaryFile("a+b"))
            self._process = subprocess.Popen(
                command,
                cwd=cwd,
                env={**(os.environ if inherit else {}), **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
            )
            threading.Thread(target=self._read_lines, daemon=True).start()
            opened.callback(self._stop)
            self.server_info = self.request("initialize", _HELLO)
            self._send({"method": "notifications/initialized"})
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        return self._process.pid

    def call(self, tool: str, arguments: Json | None = None) -> Json:
        """The result as it was sent: a refusal shows as `isError`."""
        return self.request("tools/call", {"name": tool, "arguments": arguments or {}})

    def require(self, tool: str, arguments: Json | None = None) -> Json:
        """The structured content of a call that must succeed."""
        result = self.call(tool, arguments)
        if result.get("isError"):
            raise McpError(f"{tool}: {text_of(result)}")
        return dict(result.get("structuredContent") or {})

    def list_tools(self) -> list[Json]:
        page = self.request("tools/list", {})
        tools = list(page["tools"])
        while page.get("nextCursor"):
            page = self.request("tools/list", {"cursor": page["nextCursor"]})
            tools += page["tools"]
        return tools

    def request(self, method: str, params: Json) -> Json:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        deadline = time.monotonic() + self.timeout
        while True:
            message = self._receive(deadline)
            if "method" in message:
                self._answer(message)
            elif message.get("id") == self._last_id:
                if "error" in message:
                    raise McpError(f"{method}: {json.dumps(message['error'])}")
                return dict(message["result"])

    def stderr_tail(self, size: int = 1500) -> str:
        self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - size))
        return self._stderr.read().decode(errors="replace")

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        """Close the server's input, as a host does, and kill it if it then stays."""
        self._opened.close()

    def _stop(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()
            self._process.wait()

    def _read_lines(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            for line in output:
                self._lines.put(line)
        self._lines.put(b"")

    def _answer(self, message: Json) -> None:
        if "id" in message:
            reply = {"result": {}} if message["method"] == "ping" else {"error": _METHOD_NOT_FOUND}
            self._send({"id": message["id"], **reply})

    def _send(self, message: Json) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._process.stdin.flush()
        except OSError:
            raise McpError(f"The server exited: {self.stderr_tail()}") from None

    def _receive(self, deadline: float) -> Json:
        while True:
            try:
                line = self._lines.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                raise McpError(f"No answer in {self.timeout:g} s: {self.stderr_tail()}") from None
            if not line:
                self._lines.put(line)  # later requests must find the end too
                raise McpError(f"The server exited: {self.stderr_tail()}")
            with contextlib.suppress(ValueError):
                message = json.loads(line)
                if isinstance(message, dict) and "jsonrpc" in message:
                    return message
            self.stray_lines += 1


def text_of(result: Json) -> str:
    """The text blocks of a tool result: what a model would read."""
    return "\n".join(block.get("text", "") for block in result.get("content", []))

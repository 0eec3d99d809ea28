"""Drive the real Claude Code CLI with a scripted model, offline.

The CLI runs in a new network namespace (loopback only) with an empty environment, a
throwaway HOME and a dummy API key. A mock Messages API in that namespace plays the model, so
the project's `.mcp.json`, hooks and permission rules run for real and no account is needed.

Needs Linux, `unshare`, and a dedicated install of the npm package `@anthropic-ai/claude-code`:
PATH is never searched for it. Only the network is isolated: scripted calls do change real files.

    session = run(project, [ToolCall("mcp__memwarden__memory_status")], claude=executable)
    assert not session.results[0].is_error
"""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_BUILTIN_TOOLS = ("Bash", "Read", "Edit", "Write", "Agent")
_ISOLATE = ("unshare", "-n" if os.geteuid() == 0 else "-rn", "env", "-i")
_NETWORK = Path("/proc/self/ns/net")
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1  # SIOCSIFFLAGS and IFF_UP, in netdevice(7)


@dataclass(frozen=True)
class ToolCall:
    """A model turn that calls one tool. MCP tools are named `mcp__<server>__<tool>`."""

    name: str
    input: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Say:
    """A model turn that ends with text, which fires Stop hooks. Implied after the last step."""

    text: str = "Done."


@dataclass(frozen=True)
class ToolResult:
    """What the model was shown for one scripted call."""

    call: ToolCall
    text: str
    is_error: bool


@dataclass(frozen=True)
class Session:
    """A finished run."""

    results: list[ToolResult]
    requests: list[Json]  # Every Messages request body: system prompt, tools, hook context.
    events: list[Json]  # The CLI's stream-json output.
    stderr: str


class DriverError(RuntimeError):
    """The CLI could not start, failed, timed out or left a scripted call unanswered."""


def run(
    project: Path,
    script: Sequence[ToolCall | Say],
    *,
    claude: Path,
    prompts: Sequence[str] = ("Go.",),
    allowed_tools: Sequence[str] | None = None,
    form_answer: Json | None = None,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    timeout: float = 120,
) -> Session:
    """Run `claude -p` in `project`, answering each model request with the next step.

    `prompts` are sent one per turn and may be slash commands such as `/clear`.
    `allowed_tools` defaults to the common built-ins plus every scripted tool; deny rules and
    hooks still apply. `form_answer` is what the user enters in every elicitation form; `None`
    declines. `env` adds variables, e.g. a PATH on which the server's command is found.
    """
    calls = {_call_id(i): step for i, step in enumerate(script) if isinstance(step, ToolCall)}
    if allowed_tools is None:
        allowed_tools = sorted({*_BUILTIN_TOOLS, *(call.name for call in calls.values())})

    with tempfile.TemporaryDirectory(prefix="real-claude-") as tmp:
        work = Path(tmp)
        for name in ("home", "tmp"):
            (work / name).mkdir()
        spec = {
            "outside": str(_NETWORK.readlink()),
            "project": str(project.resolve()),
            "script": [asdict(step) for step in script],
            "prompts": list(prompts),
            "form_answer": form_answer,
            "argv": [
                str(claude.resolve()),
                *("-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json"),
                *("--permission-mode=default", f"--allowedTools={','.join(allowed_tools)}"),
                *args,
            ],
            "env": {
                "PATH": os.defpath,
                **(env or {}),
                "HOME": str(work / "home"),
                "TMPDIR": str(work / "tmp"),
                "ANTHROPIC_API_KEY": "dummy-key",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            },
        }
        (work / "spec.json").write_text(json.dumps(spec))
        inner = [sys.executable, str(Path(__file__).resolve()), str(work)]
        stderr = _run_group([*_ISOLATE, *inner], work / "stderr.txt", timeout)
        record = json.loads((work / "record.json").read_text())

    seen = dict(_tool_results(record["requests"]))
    if missing := [call.name for call_id, call in calls.items() if call_id not in seen]:
        raise DriverError(f"the model saw no result for {missing}\n{stderr}")
    results = [
        ToolResult(
            call, _text(seen[call_id].get("content", "")), bool(seen[call_id].get("is_error"))
        )
        for call_id, call in calls.items()
    ]
    return Session(results, record["requests"], record["events"], stderr)


def can_isolate() -> bool:
    trial = [*_ISOLATE, "true"]
    return (
        bool(shutil.which("unshare")) and not subprocess.run(trial, capture_output=True).returncode
    )


def _run_group(argv: list[str], log: Path, timeout: float) -> str:
    """Run `argv` in its own process group, end that group afterwards, and return its output."""
    with log.open("w") as sink:
        child = subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, start_new_session=True
        )
        try:
            status = child.wait(timeout)
        except subprocess.TimeoutExpired:
            raise DriverError(f"timed out after {timeout} s\n{log.read_text()}") from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
    if status != 0:
        raise DriverError(f"exit status {status}\n{log.read_text()}")
    return log.read_text()


def _call_id(index: int) -> str:
    return f"toolu_scripted_{index:04d}"


def _tool_results(requests: list[Json]) -> Iterator[tuple[str, Json]]:
    """Yield results newest request first, so that a dict keeps each one as first shown."""
    for request in reversed(requests):
        for message in request["messages"]:
            if isinstance(message["content"], list):
                for block in message["content"]:
                    if block["type"] == "tool_result":
                        yield block["tool_use_id"], block


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", json.dumps(block)) for block in content)


def _stream(index: int, step: Json, model: str) -> list[Json]:
    """Render one step as Messages API stream events."""
    block: Json
    if "name" in step:
        block = {"type": "tool_use", "id": _call_id(index), "name": step["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
        stop_reason = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step["text"]}
        stop_reason = "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{os.urandom(8).hex()}", "type": "message", "role": "assistant"}
    return [
        {
            "type": "message_start",
            "message": {**message, "model": model, "content": [], "usage": usage},
        },
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _mock_api(script: list[Json], requests: list[Json]) -> HTTPServer:
    """Build a loopback Messages API that plays `script` and appends to `requests`."""
    steps = enumerate(script)
    done = (len(script), asdict(Say()))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            route = self.path.partition("?")[0]
            if route == "/v1/messages/count_tokens":
                self._reply("application/json", json.dumps({"input_tokens": len(raw) // 4}))
            elif route == "/v1/messages":
                body = json.loads(raw)
                requests.append(body)
                # Side requests (titles, summaries) offer no tools and must not use up a step.
                index, step = next(steps, done) if body.get("tools") else done
                events = _stream(index, step, body["model"])
                frames = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
                self._reply("text/event-stream", "".join(frames))
            else:
                self.send_error(404)

        def _reply(self, content_type: str, body: str) -> None:
            data = body.encode()
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, format: str, *args: Any) -> None:
            """Keep the access log out of stderr."""

    return HTTPServer(("127.0.0.1", 0), Handler)


def _control_response(event: Json, form_answer: Json | None) -> Json:
    """Answer a question from the CLI to its host, which it would otherwise wait on forever."""
    body: Json
    if event["request"]["subtype"] != "elicitation":
        body = {"subtype": "error", "error": "unsupported request"}
    elif form_answer is None:
        body = {"subtype": "success", "response": {"action": "decline"}}
    else:
        body = {"subtype": "success", "response": {"action": "accept", "content": form_answer}}
    return {"type": "control_response", "response": {"request_id": event["request_id"], **body}}


def _inside_namespace(work: Path) -> int:
    """Serve the mock, feed the CLI its prompts and write down what happened."""
    spec = json.loads((work / "spec.json").read_text())
    if str(_NETWORK.readlink()) == spec["outside"]:
        raise DriverError("not in a network namespace of its own")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))

    requests: list[Json] = []
    events: list[Json] = []
    api = _mock_api(spec["script"], requests)
    threading.Thread(target=api.serve_forever, daemon=True).start()
    env = {**spec["env"], "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{api.server_port}"}
    with subprocess.Popen(
        spec["argv"],
        cwd=spec["project"],
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as cli:
        for prompt in spec["prompts"]:
            message = {"type": "user", "message": {"role": "user", "content": prompt}}
            print(json.dumps(message), file=cli.stdin, flush=True)
            for line in cli.stdout:
                event = json.loads(line)
                events.append(event)
                if event["type"] == "control_request":
                    reply = _control_response(event, spec["form_answer"])
                    print(json.dumps(reply), file=cli.stdin, flush=True)
                elif event["type"] == "result":
                    break
        cli.stdin.close()
        events.extend(json.loads(line) for line in cli.stdout)
    if cli.returncode != 0 and events:
        sys.stderr.write(json.dumps(events[-1]))
    (work / "record.json").write_text(json.dumps({"requests": requests, "events": events}))
    return cli.returncode


if __name__ == "__main__":
    sys.exit(_inside_namespace(Path(sys.argv[1])))

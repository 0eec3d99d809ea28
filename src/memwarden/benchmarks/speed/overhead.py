"""What the gate and the ledger add to a call, to a start and to a hook."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from time import perf_counter

from memwarden.benchmarks.scratch import Scratch, scratch_project, wait_until_idle
from memwarden.benchmarks.speed.filling import add_entries, add_notes, notes, questions
from memwarden.benchmarks.speed.timing import Row, Settings, medians
from memwarden.benchmarks.stdio_client import McpError, StdioClient

# -P keeps this folder, whose modules could shadow others, off the child's path.
_BARE_SERVER = (sys.executable, "-P", str(Path(__file__).with_name("bare_server.py")))
_EMPTY_TOOL = "an empty tool on the bare SDK"
_SCHEMA_FIELDS = ("name", "description", "inputSchema")
_BURST = 20
_NOTES = 200


def calls(settings: Settings) -> Iterator[Row]:
    with scratch_project() as scratch:
        settings.report(f"Making a ledger of {settings.entries:,} entries")
        add_entries(scratch, settings.entries)
        with scratch.spawn(**settings.env) as ours, StdioClient(_BARE_SERVER) as bare:
            ours.require("memory_status")
            wait_until_idle(ours.pid)
            blocked, status, empty = medians(
                settings.samples,
                partial(_blocked_write, ours),
                partial(ours.require, "memory_status"),
                partial(bare.require, "nothing"),
                burst=_BURST,
            )
    yield Row("A blocked call, p50", "ms", blocked, 2.5, _EMPTY_TOOL, empty)
    yield Row(f"Status p50 at {settings.entries:,} entries", "ms", status, 2.5, _EMPTY_TOOL, empty)


def start(settings: Settings) -> Iterator[Row]:
    with scratch_project() as scratch:
        with scratch.session(**settings.env) as client:  # makes the store, and warms the disk cache
            tools = [{name: tool[name] for name in _SCHEMA_FIELDS} for tool in client.list_tools()]
        spawners = (partial(scratch.spawn, **settings.env), partial(StdioClient, _BARE_SERVER))
        turns = [[_until_listed(spawn) for spawn in spawners] for _ in range(settings.starts)]
    ours, bare = map(median, zip(*turns, strict=True))
    yield Row("Spawn to tools/list, p50", "ms", ours, 1.3, "a bare SDK server", bare)
    size = len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode())
    yield Row(f"Names, descriptions and schemas of {len(tools)} tools", "bytes", size, 9000)


def hook(settings: Settings) -> Iterator[Row]:
    """With a server running, as there is whenever a client sends hooks."""
    with scratch_project() as scratch, scratch.session(**settings.env) as server:
        add_notes(scratch, [*islice(notes(), _NOTES), "app.py is generated"], None)
        server.require("memory_query", {"query": "app"})  # waits for the model and the vectors
        wait_until_idle(server.pid)
        file, prompts = {"file_path": str(scratch.root / "app.py")}, questions()

        def send(name: str, **fields: object) -> None:
            event = {"hook_event_name": name, "session_id": "bench", "cwd": str(scratch.root)}
            _python(scratch, ["-m", "memwarden", "hook"], json.dumps(event | fields))

        edit, read, prompt, bare = medians(
            settings.starts,
            partial(send, "PreToolUse", tool_name="Write", tool_input=file | {"content": "A = 1"}),
            partial(send, "PreToolUse", tool_name="Read", tool_input={"file_path": "other.py"}),
            lambda: send("UserPromptSubmit", prompt=next(prompts)),
            partial(_python, scratch, ["-c", "pass"], ""),
        )
    yield Row("A before-edit hook, p50", "ms", edit, 4, "a bare Python start", bare)
    yield Row("A prompt hook, p50", "ms", prompt, 4, "a bare Python start", bare)
    yield Row("A file hook, p50", "ms", read, 1, "a before-edit hook", edit)


def _blocked_write(client: StdioClient) -> None:
    if not client.call("memory_write", {"type": "note", "summary": "No mode"}).get("isError"):
        raise McpError("A write with no mode declared was not blocked.")


def _until_listed(spawn: Callable[[], StdioClient]) -> float:
    started = perf_counter()
    with spawn() as client:
        client.list_tools()
        return 1000 * (perf_counter() - started)


def _python(scratch: Scratch, arguments: list[str], stdin: str) -> None:
    done = subprocess.run(
        [sys.executable, *arguments],
        input=stdin,
        text=True,
        capture_output=True,
        cwd=scratch.root,
        env=os.environ | scratch.env,
    )
    if done.returncode:
        raise McpError(f"`python {' '.join(arguments)}` failed: {done.stderr}")

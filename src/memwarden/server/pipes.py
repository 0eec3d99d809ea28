"""Read and write a client's pipes on the event loop.

The SDK hands each read, write and flush to a thread, which takes a third of an empty call's time.
"""

import json
import os
import re
import select
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import anyio

from memwarden.enforcement import limits

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_READ_BYTES = 1 << 16
_INVALID_REQUEST = -32600
_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,18})|"[\w .:/-]{0,200}")\s*'
# Outside every nested object: before the first one opens, or after the last one closes.
_ID_FIRST = re.compile(rb"\s*\{[^{]{0,1000}?" + _ID + rb",")
_ID_LAST = re.compile(_ID + rb"(?:,[^{}]{0,1000})?\}\s*\Z")


class Outgoing(anyio.AsyncFile[str]):
    """Used only when it is ready: other processes may share it, so it has to stay blocking."""

    def __init__(self, file: IO[Any]) -> None:
        super().__init__(file)
        self._descriptor = file.fileno()
        self._one_writer = anyio.Lock(fast_acquire=True)

    async def write(self, b: Any) -> int:
        unsent = memoryview(b.encode())
        async with self._one_writer:
            while unsent:
                if not select.select([], [self._descriptor], [], 0)[1]:
                    await anyio.wait_writable(self._descriptor)
                unsent = unsent[os.write(self._descriptor, unsent[: select.PIPE_BUF]) :]
        return len(b)

    async def flush(self) -> None:
        """`write` holds nothing back."""


class Incoming(anyio.AsyncFile[str]):
    """Answers a line that is too long by itself, and never holds all of it."""

    def __init__(self, file: IO[Any], replies: Outgoing) -> None:
        super().__init__(file)
        self._descriptor = file.fileno()
        self._replies = replies
        self._unread = bytearray()

    async def readline(self) -> str:
        while len(line := await self._next_line()) > limits.MESSAGE_BYTES:
            await self._replies.write(_too_long(line))
        return line.decode(errors="replace")

    async def _next_line(self) -> bytearray:
        """Of one that is too long, the start and the end."""
        searched = 0
        while not (end := self._unread.find(b"\n", searched) + 1):
            del self._unread[limits.MESSAGE_BYTES : -_READ_BYTES]
            searched = len(self._unread)
            await anyio.wait_readable(self._descriptor)
            if not (chunk := os.read(self._descriptor, _READ_BYTES)):
                end = searched
                break
            self._unread += chunk
        line = self._unread[:end]
        del self._unread[:end]
        return line


def _too_long(line: bytearray) -> str:
    found = _ID_FIRST.match(line) or _ID_LAST.search(line[-_READ_BYTES:])
    reason = f"A message is limited to {limits.MESSAGE_BYTES // limits.MIB} MiB. Send less."
    error = {"code": _INVALID_REQUEST, "message": reason}
    request = json.loads(found[1]) if found else None
    return json.dumps({"jsonrpc": "2.0", "id": request, "error": error}) + "\n"


@contextmanager
def client_pipes() -> Iterator[tuple[Incoming, Outgoing] | tuple[None, None]]:
    """Nones, which leave it to the SDK, on Windows and for a terminal or a file.

    Meanwhile a stray print goes to stderr and a child reads nothing: the protocol stays whole.
    """
    if sys.platform == "win32" or not (_is_pipe(_STDIN) and _is_pipe(_STDOUT) and sys.stderr):
        yield None, None
        return
    with ExitStack() as undo:
        nothing = undo.enter_context(open(os.devnull, "rb"))  # noqa: PTH123
        outgoing = Outgoing(_claim(undo, _STDOUT, "wb", _STDERR))
        yield Incoming(_claim(undo, _STDIN, "rb", nothing.fileno()), outgoing), outgoing


def _claim(undo: ExitStack, descriptor: int, mode: str, stand_in: int) -> IO[Any]:
    private = undo.enter_context(os.fdopen(os.dup(descriptor), mode, buffering=0))
    os.dup2(stand_in, descriptor)
    undo.callback(os.dup2, private.fileno(), descriptor)
    return private


def _is_pipe(descriptor: int) -> bool:
    try:
        mode = os.fstat(descriptor).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)  # Node gives a child sockets

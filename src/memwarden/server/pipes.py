"""Read and write a client's pipes on the event loop.

The SDK hands each read, write and flush to a thread, which takes a third of an empty call's time.
"""

import os
import select
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import anyio

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_READ_BYTES = 1 << 16


class Pipe(anyio.AsyncFile[str]):
    """Used only when it is ready: other processes may share it, so it has to stay blocking."""

    def __init__(self, file: IO[Any]) -> None:
        super().__init__(file)
        self._descriptor = file.fileno()
        self._unread = bytearray()

    async def readline(self) -> str:
        searched = 0
        while not (end := self._unread.find(b"\n", searched) + 1):
            searched = len(self._unread)
            await anyio.wait_readable(self._descriptor)
            if not (chunk := os.read(self._descriptor, _READ_BYTES)):
                end = searched
                break
            self._unread += chunk
        line = self._unread[:end].decode(errors="replace")
        del self._unread[:end]
        return line

    async def write(self, b: Any) -> int:
        unsent = memoryview(b.encode())
        while unsent:
            if not select.select([], [self._descriptor], [], 0)[1]:
                await anyio.wait_writable(self._descriptor)
            unsent = unsent[os.write(self._descriptor, unsent[: select.PIPE_BUF]) :]
        return len(b)

    async def flush(self) -> None:
        """`write` holds nothing back."""


@contextmanager
def client_pipes() -> Iterator[tuple[Pipe, Pipe] | tuple[None, None]]:
    """Nones, which leave it to the SDK, on Windows and for a terminal or a file.

    Meanwhile a stray print goes to stderr and a child reads nothing: the protocol stays whole.
    """
    if sys.platform == "win32" or not (_is_pipe(_STDIN) and _is_pipe(_STDOUT) and sys.stderr):
        yield None, None
        return
    with ExitStack() as undo:
        nothing = undo.enter_context(open(os.devnull, "rb"))  # noqa: PTH123
        yield _claim(undo, _STDIN, "rb", nothing.fileno()), _claim(undo, _STDOUT, "wb", _STDERR)


def _claim(undo: ExitStack, descriptor: int, mode: str, stand_in: int) -> Pipe:
    private = undo.enter_context(os.fdopen(os.dup(descriptor), mode, buffering=0))
    os.dup2(stand_in, descriptor)
    undo.callback(os.dup2, private.fileno(), descriptor)
    return Pipe(private)


def _is_pipe(descriptor: int) -> bool:
    try:
        mode = os.fstat(descriptor).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)  # Node gives a child sockets

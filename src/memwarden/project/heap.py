"""Keep a server's resident memory near what it uses. Without glibc, these do nothing."""

import ctypes
from contextlib import suppress

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call it before any thread starts. Each would get a heap, and keep what it had freed."""
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    with suppress(OSError, AttributeError):
        getattr(ctypes.CDLL("libc.so.6"), function)(*arguments)

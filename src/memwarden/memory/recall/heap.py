"""Keep a long-running server's resident memory near what it really uses."""

import ctypes
from contextlib import suppress


def return_freed_memory() -> None:
    """glibc keeps what large, short-lived buffers leave behind. Elsewhere this does nothing."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)

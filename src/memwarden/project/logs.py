"""Structured logs, to stderr only. They never hold users' text, so a purge need not reach them."""

import logging
import os
import sys
from functools import cache
from typing import Any


class _Stderr:
    """Finds stderr at each write, as the stdio transport and test runners swap it."""

    def msg(self, line: str) -> None:
        sys.stderr.write(line + "\n")

    debug = info = warning = error = critical = msg


@cache
def _level() -> int:
    name = os.environ.get("MEMWARDEN_LOG", "warning").upper()
    return logging.getLevelNamesMapping().get(name, logging.WARNING)


def logs_calls() -> bool:
    return _level() <= logging.INFO


@cache
def log() -> Any:
    """A logger of our own, which leaves a host program's structlog settings alone."""
    import structlog  # slow to import, and a quiet run never needs it

    return structlog.wrap_logger(
        _Stderr(),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(_level()),
    ).bind()

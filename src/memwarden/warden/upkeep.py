"""Run the chores while a server is idle."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from memwarden.memory.sleep.records import IDLE_SECONDS
from memwarden.project.process import return_freed_memory
from memwarden.tools import audit, forgetting, recall, sleep
from memwarden.tools.handler import Chore, Host
from memwarden.warden.failures import logged_as_warning

CHORES = (
    Chore(audit.renew_backup, idle=5, every=60),
    Chore(forgetting.finish_purges, idle=1, every=2),
    Chore(recall.keep_index_up, idle=0, every=0),
    Chore(sleep.sleep_when_idle, idle=IDLE_SECONDS, every=IDLE_SECONDS),
)
_TICK_SECONDS = 1
_STOP_SECONDS = 5


@contextmanager
def upkeep(host: Host) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_run, args=(host, stop), name="upkeep", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_STOP_SECONDS)


def _run(host: Host, stop: threading.Event) -> None:
    due: dict[Chore, float] = {}
    while not stop.wait(_TICK_SECONDS):
        if host.idle_seconds < 2 * _TICK_SECONDS:
            return_freed_memory()  # calls leave some MiB of freed pages behind
        for chore in CHORES:
            if host.idle_seconds >= chore.idle and time.monotonic() >= due.get(chore, 0):
                with logged_as_warning("a chore failed"):
                    chore.run(host)
                due[chore] = time.monotonic() + chore.every

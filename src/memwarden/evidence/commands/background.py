"""Checks that outlast a call go on here, until the same call comes back for the result."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from memwarden.enforcement import Blocked, Code
from memwarden.evidence.commands.execution import Execution
from memwarden.evidence.commands.process import Process
from memwarden.evidence.tree import Snapshot, same_code

MOST_AT_ONCE = 4
_MOST_UNCLAIMED = 16
_PROGRESS_SECONDS = 5.0


@dataclass
class Job:
    before: Snapshot
    is_restart: bool = False
    process: Process = field(default_factory=Process)
    result: Future[Execution] = field(default_factory=Future)
    started_at: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> int:
        return round(time.monotonic() - self.started_at)

    def wait(self, patience: float | None, on_progress: Callable[[], None]) -> bool:
        deadline = time.monotonic() + (float("inf") if patience is None else patience)
        while not self.result.done() and (left := deadline - time.monotonic()) > 0:
            if not wait([self.result], min(left, _PROGRESS_SECONDS)).done:
                on_progress()
        return self.result.done()


class Background:
    def __init__(self, patience: float = 50) -> None:
        self.patience = patience
        """Seconds that a call waits: MCP clients commonly give up at 60."""
        self._jobs: dict[Hashable, Job] = {}
        self._lock = threading.Lock()

    @property
    def busy(self) -> bool:
        with self._lock:
            return any(not job.result.done() for job in self._jobs.values())

    def join_or_start(
        self, key: Hashable, now: Snapshot, work: Callable[[Process], Execution]
    ) -> Job:
        """The job under `key` if it can still speak for this tree, else a new one."""
        with self._lock:
            job = self._jobs.get(key)
            if job and _speaks_for(job, now):
                return job
            is_restart = job is not None and not job.result.done()
            if job:
                job.process.stop()
                wait([self._jobs.pop(key).result], _PROGRESS_SECONDS)
            self._make_room()
            self._jobs[key] = job = Job(now, is_restart)
        threading.Thread(target=_run, args=(job, work), name="check", daemon=True).start()
        return job

    def release(self, key: Hashable, job: Job) -> None:
        with self._lock:
            if self._jobs.get(key) is job:
                del self._jobs[key]

    def close(self) -> None:
        with self._lock:
            jobs, self._jobs = list(self._jobs.values()), {}
        for job in jobs:
            job.process.stop()
        wait([job.result for job in jobs], _PROGRESS_SECONDS)

    def _make_room(self) -> None:
        finished = [key for key, job in self._jobs.items() if job.result.done()]
        if len(self._jobs) - len(finished) >= MOST_AT_ONCE:
            reason = f"{MOST_AT_ONCE} other checks are running, which is the limit."
            raise Blocked(Code.CHECK_RUNNING, reason)
        for key in finished[:-_MOST_UNCLAIMED]:
            del self._jobs[key]


def _speaks_for(job: Job, now: Snapshot) -> bool:
    if job.result.done():
        return job.result.exception() is None and job.result.result().after == now
    # A check that rewrites code itself must reach TREE_CHANGED, not be restarted for ever.
    return job.is_restart or same_code(job.before, now)


def _run(job: Job, work: Callable[[Process], Execution]) -> None:
    try:
        job.result.set_result(work(job.process))
    except Exception as error:
        job.result.set_exception(error)

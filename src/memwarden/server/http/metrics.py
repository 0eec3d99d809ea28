"""Prometheus metrics and the log of refusals. Labels are our own words, never a client's."""

import time
from collections.abc import Callable

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from memwarden.auditor.violations import count_open
from memwarden.enforcement.result import Result
from memwarden.ledger.reader import Reader
from memwarden.project.process import log
from memwarden.store.log import last_entry
from memwarden.store.rows import count_live
from memwarden.tools.table import WITH_TINYMEM

_QUIET_SECONDS = 10
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        own = self._registry = CollectorRegistry()
        ProcessCollector(registry=own)
        self._calls = Counter(
            "memwarden_calls", "Tool calls decided", ["tool", "outcome", "code"], registry=own
        )
        self._seconds = Histogram(
            "memwarden_call_seconds", "Time to decide", ["tool"], buckets=_BUCKETS, registry=own
        )
        self._requests = Counter(
            "memwarden_http_requests", "Requests answered", ["status"], registry=own
        )
        self._refused = Counter(
            "memwarden_http_refused", "Requests refused by the server", ["error"], registry=own
        )
        self._entries = Gauge("memwarden_ledger_entries", "The last entry's number", registry=own)
        self._memories = Gauge("memwarden_memories", "Live memories", registry=own)
        self._violations = Gauge("memwarden_open_violations", "Not acknowledged", registry=own)
        self._clock = clock
        self._totals: dict[str, int] = {}
        self._quiet_until: dict[str, float] = {}

    def decided(self, tool: object, result: Result, seconds: float) -> None:
        name = tool if isinstance(tool, str) and tool in WITH_TINYMEM else "unknown"
        self._calls.labels(name, result.outcome, result.code or "").inc()
        self._seconds.labels(name).observe(seconds)

    def answered(self, status: int) -> None:
        self._requests.labels(status).inc()

    def refused(self, error: str, status: int, client: str) -> None:
        """Each kind is logged at most once in ten seconds, with its count so far."""
        self._refused.labels(error).inc()
        total = self._totals[error] = self._totals.get(error, 0) + 1
        if self._may_log(error):
            log().warning("request refused", error=error, status=status, client=client, total=total)

    def store_failed(self, reason: str) -> None:
        if self._may_log("store"):
            log().error("the store does not answer", reason=reason)

    def _may_log(self, kind: str) -> bool:
        if (now := self._clock()) < self._quiet_until.get(kind, now):
            return False
        self._quiet_until[kind] = now + _QUIET_SECONDS
        return True

    def measure_store(self, read: Reader, now: str) -> None:
        self._entries.set(last_entry(read.connection))
        self._memories.set(count_live(read.connection, now))
        self._violations.set(count_open(read))

    def exposition(self) -> bytes:
        return generate_latest(self._registry)

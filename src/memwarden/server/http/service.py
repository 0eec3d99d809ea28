"""What every route shares: the Warden, the metrics, sign-in links, and who is calling."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

import anyio
from fastapi import Depends, Request

from memwarden.enforcement.result import Result
from memwarden.project.caller import Caller
from memwarden.server.http.metrics import Metrics
from memwarden.server.http.replies import operator_only, store_unavailable
from memwarden.server.http.settings import Settings
from memwarden.text.canonical import sha256
from memwarden.tools.call import Call
from memwarden.tools.failures import refusal_for
from memwarden.warden import Warden

LINK_MINUTES = 60


class Links:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._waiting: dict[str, tuple[Caller, float]] = {}

    def issue(self, caller: Caller) -> str:
        """Whoever opens it acts as `caller`, and so gets no authority that the issuer lacks."""
        code = secrets.token_hex(24)
        self._waiting[sha256(code)] = (caller, self._clock() + 60 * LINK_MINUTES)
        return code

    def redeem(self, code: str) -> Caller | None:
        caller, deadline = self._waiting.pop(sha256(code), (None, 0))
        return caller if self._clock() < deadline else None


T = TypeVar("T")

_GLANCES_AT_ONCE = 4
CALLER = "memwarden.caller"
"""Where the guard leaves the caller, in the ASGI scope."""


@dataclass(frozen=True)
class Service:
    warden: Warden
    settings: Settings = field(default_factory=Settings)
    metrics: Metrics = field(default_factory=Metrics)
    links: Links = field(default_factory=Links)
    _glances: anyio.CapacityLimiter = field(
        default_factory=lambda: anyio.CapacityLimiter(_GLANCES_AT_ONCE), init=False
    )

    def call(self, tool: str, args: object = None, *, caller: Caller | None = None) -> Result:
        started = time.perf_counter()
        result = self.warden.call(tool, args, caller=caller)
        self.metrics.decided(tool, result, time.perf_counter() - started)
        return result

    async def glance(self, look: Callable[[Call], T]) -> T:
        """A quick read on threads of its own, so that slow calls cannot fail a health probe."""

        def read() -> T:
            with self.warden.reading() as call:
                return look(call)

        try:
            return await anyio.to_thread.run_sync(read, limiter=self._glances)
        except Exception as error:
            self.metrics.store_failed(refusal_for(error).reason)
            raise store_unavailable() from error


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope[CALLER]
    return caller


Serving = Annotated[Service, Depends(_service)]
Anyone = Annotated[Caller, Depends(_caller)]


async def _operator(caller: Anyone) -> Caller:
    if not caller.is_operator:
        raise operator_only()
    return caller


Operator = Annotated[Caller, Depends(_operator)]

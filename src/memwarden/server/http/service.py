"""What every route shares: the Warden, the metrics, and who is calling."""

import time
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from memwarden.enforcement.result import Result
from memwarden.project.caller import Caller
from memwarden.server.http.links import Links
from memwarden.server.http.metrics import Metrics
from memwarden.server.http.replies import operator_only
from memwarden.server.http.settings import Settings
from memwarden.warden import Warden

CALLER = "memwarden.caller"
"""Where the guard leaves the caller, in the ASGI scope."""


@dataclass(frozen=True)
class Service:
    warden: Warden
    settings: Settings = field(default_factory=Settings)
    metrics: Metrics = field(default_factory=Metrics)
    links: Links = field(default_factory=Links)

    def call(self, tool: str, args: object = None, *, caller: Caller | None = None) -> Result:
        started = time.perf_counter()
        result = self.warden.call(tool, args, caller=caller)
        self.metrics.decided(tool, result, time.perf_counter() - started)
        return result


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

"""The checks that every request passes, in order: Host, Origin, credential, rate, body size."""

import math
import time
from collections.abc import Callable

import anyio
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memwarden.enforcement import Code
from memwarden.server.http.console import SIGN_IN, identify, sign_in_page
from memwarden.server.http.replies import Refused, no_credential, store_unavailable
from memwarden.server.http.service import CALLER, Service
from memwarden.server.http.settings import OwnAddresses, client_of
from memwarden.tools.failures import refusal_for

_OPEN = ("/healthz", SIGN_IN)
"""Signing in brings its credential in the link or the form."""
_OPEN_BODY_BYTES = 4096
_BODY_SECONDS = 60
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",  # a purge cannot reach a browser's cache
}
_STATUS_OF = {
    Code.NOT_FOUND: 404,
    Code.INVALID_ARGUMENTS: 422,
    Code.STORE_UNAVAILABLE: 503,
    Code.INTERNAL_ERROR: 500,
}


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._addresses = OwnAddresses(service.settings)
        self._rates = Rates(service.settings.requests_a_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, started = Request(scope, receive), False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                self._service.metrics.answered(message["status"])
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            body = await self._admit(request)
            await self._app(scope, _replaying(body, receive), send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            if started:
                raise  # the connection is dropped, so that half an export is not taken for all
            await self._refuse(request, _as_refused(error))(scope, receive, send_with_headers)
        return None

    async def _admit(self, request: Request) -> bytes:
        self._check_addresses(request)
        if request.scope["path"] in _OPEN:
            return await _read_body(request, _OPEN_BODY_BYTES)
        caller = await identify(self._service, request)
        if caller is None:
            raise no_credential()
        if wait := self._rates.spend(caller.session_id):
            reason = (
                f"A token may make {self._service.settings.requests_a_minute} requests a minute."
            )
            remedy = f"Wait {wait} s, or have the server started with a higher --rate-limit."
            raise Refused(429, "rate_limited", reason, remedy, {"Retry-After": str(wait)})
        request.scope[CALLER] = caller
        return await _read_body(request, self._service.settings.body_bytes)

    def _check_addresses(self, request: Request) -> None:
        hosts = request.headers.getlist("host")
        if len(hosts) != 1 or not self._addresses.has_host(hosts[0]):
            remedy = "Start the server with --allow-host NAME to be reached by that name."
            raise Refused(421, "foreign_host", "The Host header is not this server's.", remedy)
        for origin in request.headers.getlist("origin"):
            if not self._addresses.has_origin(origin, hosts[0]):
                reason = "Pages of another origin may not call this server."
                raise Refused(403, "foreign_origin", reason, "Use the console that it serves.")

    def _refuse(self, request: Request, refused: Refused) -> Response:
        if refused.status >= 500 and CALLER not in request.scope:
            refused = store_unavailable()
        client = client_of(request.scope)
        self._service.metrics.refused(refused.problem.error, refused.status, client)
        for_a_person = request.scope["path"] in ("/", SIGN_IN) and refused.status in (401, 403)
        if for_a_person and "text/html" in request.headers.get("accept", ""):
            return sign_in_page(refused)
        return refused.reply()


async def _read_body(request: Request, limit: int) -> bytes:
    too_large = Refused(413, "body_too_large", f"A body may be {limit} bytes.", "Send less.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise too_large
    body = bytearray()
    with anyio.move_on_after(_BODY_SECONDS):
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
        return bytes(body)
    reason = f"The body did not arrive in {_BODY_SECONDS} s."
    raise Refused(408, "body_too_slow", reason, "Send it again.", {"Connection": "close"})


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


def _as_refused(error: Exception) -> Refused:
    if isinstance(error, Refused):
        return error
    refusal = refusal_for(error)
    status = _STATUS_OF.get(refusal.code, 409)
    return Refused(status, refusal.code.lower(), refusal.reason, refusal.remedy)


class Rates:
    """A caller may spend a minute's requests at once. Used from the event loop only."""

    def __init__(self, a_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._capacity = a_minute
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, caller: str) -> int:
        """Take one request. Returns 0, or the seconds to wait if none is left."""
        if not self._capacity:
            return 0
        now, a_second = self._clock(), self._capacity / 60
        left, then = self._buckets.get(caller, (self._capacity, now))
        left = min(self._capacity, left + (now - then) * a_second)
        if left < 1:
            return math.ceil((1 - left) / a_second)
        self._buckets[caller] = (left - 1, now)
        return 0

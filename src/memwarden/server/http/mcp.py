"""MCP over streamable HTTP. The token is the session, so any replica can answer any request."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import Any
from weakref import WeakValueDictionary

import anyio
from mcp import types
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from memwarden.project.caller import Caller
from memwarden.server.http.service import CALLER, Service
from memwarden.server.http.settings import client_of
from memwarden.server.mcp import Context, build_server
from memwarden.tools.declaration import Tool

_MALFORMED = (400, 406, 415)
_NOTICE_BYTES = 8192


class McpEndpoint:
    def __init__(self, service: Service) -> None:
        async def tools() -> Sequence[Tool[Any]]:
            return await anyio.to_thread.run_sync(service.warden.listed_tools)

        server = build_server(lambda: service, self._identify, tools)
        # Gateways ask for these whatever a server declares, and some take an error for a fault.
        server.add_request_handler("resources/list", types.PaginatedRequestParams, _no_resources)
        server.add_request_handler("prompts/list", types.PaginatedRequestParams, _no_prompts)
        self._metrics = service.metrics
        self._cancellations = WeakValueDictionary[tuple[str, str], Event]()
        """Of the calls in progress, by session and request id."""
        self.manager = StreamableHTTPSessionManager(
            server, stateless=True, max_request_body_size=service.settings.body_bytes
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def watching(message: Message) -> None:
            if message.get("status") in _MALFORMED:
                self._metrics.refused("bad_mcp_request", message["status"], client_of(scope))
            elif message.get("status") == 200 and _has_sessions(scope):
                # The ledger's name for the token's session. It opens nothing, and is never read.
                MutableHeaders(scope=message)["Mcp-Session-Id"] = scope[CALLER].session_id
            await send(message)

        start = bytearray()

        async def reading() -> Message:
            message = await receive()
            start.extend(message.get("body", b"")[: _NOTICE_BYTES - len(start)])
            return message

        await self.manager.handle_request(scope, reading, watching)
        self._pass_on_cancellation(scope[CALLER], bytes(start))

    def _identify(self, context: Context) -> Caller:
        assert context.request is not None
        caller: Caller = context.request.scope[CALLER]
        self._cancellations[caller.session, str(context.request_id)] = cancellation = Event()
        return replace(caller, cancelled=cancellation.is_set)

    def _pass_on_cancellation(self, caller: Caller, body: bytes) -> None:
        """It comes as a request of its own, and the SDK keeps nothing between two of those."""
        with suppress(ValidationError, KeyError):
            if b"cancelled" in body:
                notice = types.CancelledNotification.model_validate_json(body)
                self._cancellations[caller.session, str(notice.params.request_id)].set()


def _has_sessions(scope: Scope) -> bool:
    revision = Headers(scope=scope).get("MCP-Protocol-Version")
    return revision is None or revision in HANDSHAKE_PROTOCOL_VERSIONS


async def _no_resources(context: Context, params: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(resources=[])


async def _no_prompts(context: Context, params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[])

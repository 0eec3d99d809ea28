"""MCP over streamable HTTP. It keeps no session, so any replica can answer any request."""

from collections.abc import Sequence
from typing import Any

import anyio
from mcp import types
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from memwarden.project.caller import Caller
from memwarden.server.http.service import CALLER, Service
from memwarden.server.mcp import Context, build_server
from memwarden.tools.declaration import Tool


class McpEndpoint:
    def __init__(self, service: Service) -> None:
        async def tools() -> Sequence[Tool[Any]]:
            return await anyio.to_thread.run_sync(service.warden.listed_tools)

        server = build_server(lambda: service, _identify, tools)
        # Gateways ask for these whatever a server declares, and some take an error for a fault.
        server.add_request_handler("resources/list", types.PaginatedRequestParams, _no_resources)
        server.add_request_handler("prompts/list", types.PaginatedRequestParams, _no_prompts)
        self.manager = StreamableHTTPSessionManager(
            server, stateless=True, max_request_body_size=service.settings.body_bytes
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.manager.handle_request(scope, receive, send)


def _identify(context: Context) -> Caller:
    assert context.request is not None
    caller: Caller = context.request.scope[CALLER]
    return caller


async def _no_resources(context: Context, params: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(resources=[])


async def _no_prompts(context: Context, params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[])

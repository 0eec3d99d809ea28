"""Start the server as a client would, and ask for its tools."""

import os
import tempfile
from typing import TextIO

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from memwarden.clients.install import catalogue
from memwarden.project.layout import Project
from memwarden.text.display import shorten

_PATIENCE_SECONDS = 60


class HandshakeFailed(Exception):
    pass


def shake_hands(project: Project) -> list[str]:
    """The names of the tools. Runs our own command, never one that a project's file names."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            return anyio.run(_list_tools, project, log)
        except Exception as error:
            log.seek(0)
            said = log.read().strip().splitlines()
            raise HandshakeFailed(shorten(said[-1] if said else repr(error), 300)) from error


async def _list_tools(project: Project, log: TextIO) -> list[str]:
    command, *arguments = catalogue.own_command()
    arguments += ["mcp", "--project", str(project.root)]
    server = StdioServerParameters(command=command, args=arguments, env=dict(os.environ))
    with anyio.fail_after(_PATIENCE_SECONDS):
        async with Client(stdio_client(server, errlog=log)) as client:
            return [tool.name for tool in (await client.list_tools()).tools]

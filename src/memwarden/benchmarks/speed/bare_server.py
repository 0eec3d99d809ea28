"""The floor: the MCP SDK with one tool that does nothing. Run as a script."""

from mcp.server import MCPServer

server = MCPServer("bare")


@server.tool()
async def nothing() -> dict[str, str]:
    """Do nothing."""
    return {}


if __name__ == "__main__":
    server.run()

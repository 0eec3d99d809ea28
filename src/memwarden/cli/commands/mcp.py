"""memwarden mcp."""

import typer

from memwarden.cli.options import ProjectOption


def mcp(project: ProjectOption = None) -> None:
    """Serve MCP over stdio. This is the command that a client starts.

    Example: memwarden mcp --project ~/code/shop
    """
    from memwarden.server.stdio import serve

    raise typer.Exit(serve(str(project) if project else None))

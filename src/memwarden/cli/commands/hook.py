"""memwarden hook. It runs from `__main__`, without this module: here is its help."""

from typing import Annotated

import typer

from memwarden.cli.options import ProjectOption

ClientOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        show_default=False,
        help="claude-code, cursor, vscode, codex or gemini. Otherwise it is told from the event.",
    ),
]


def hook(client: ClientOption = "", project: ProjectOption = None) -> None:
    """Decide one hook event, read as JSON from stdin. Clients call this once `init` has run.

    Example: memwarden hook --client claude-code < event.json
    """
    from memwarden.clients.hooks.entry import main

    raise typer.Exit(main(["--client", client, "--project", str(project or "")]))

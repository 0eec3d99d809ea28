"""memwarden sleep."""

from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ModeOption, ProjectOption
from memwarden.cli.output import report


def sleep(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would do.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Revert the last cycle.")] = False,
    project: ProjectOption = None,
    mode: ModeOption = None,
    json: JsonOption = False,
) -> None:
    """Find conflicts, summarise repeated episodes and demote unused rules.

    Example: memwarden sleep --dry-run
    """
    if undo and dry_run:
        raise typer.BadParameter("--undo and --dry-run cannot be used together")
    with acting(project, mode) as actor:
        result = actor.call("sleep_undo") if undo else actor.call("sleep", dry_run=dry_run)
    report(result, json)

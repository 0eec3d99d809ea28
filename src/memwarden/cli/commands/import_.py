"""memwarden import."""

from pathlib import Path
from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ModeOption, ProjectOption, YesOption


def import_(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(exists=True, help="Files or folders. By default, the project's usual ones."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the preview.")] = False,
    in_full: Annotated[
        bool, typer.Option("--all", help="List every memory in the preview.")
    ] = False,
    project: ProjectOption = None,
    mode: ModeOption = None,
    yes: YesOption = False,
    json: JsonOption = False,
) -> None:
    """Import a tinyMem store, JSON Lines, Markdown rules or a folder of notes, after a preview.

    Example: memwarden import CLAUDE.md .tinyMem/store.sqlite3
    """
    from memwarden.cli.importing import Import

    with acting(project, mode) as actor:
        job = Import(actor, paths or [], as_json=json, in_full=in_full)
        job.preview()
        if not dry_run and job.has_work:
            if actor.caller.is_operator and not yes:
                job.show_preview()
            actor.confirm("Import these?", yes)
            job.carry_out()
    job.finish(dry_run=dry_run)

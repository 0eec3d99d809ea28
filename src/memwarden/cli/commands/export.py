"""memwarden export."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import ProjectOption
from memwarden.cli.output import require_allowed, say
from memwarden.project.files import write_atomically


class Format(StrEnum):
    JSONL = "jsonl"
    MARKDOWN = "markdown"


def export(
    file: Annotated[
        Path | None, typer.Argument(dir_okay=False, help="By default, standard output.")
    ] = None,
    kind: Annotated[
        Format | None,
        typer.Option("--format", help="By default, markdown for a .md file and otherwise jsonl."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that exists.")] = False,
    project: ProjectOption = None,
    json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
) -> None:
    """Write the memories out: JSON Lines that `import` reads back, or Markdown.

    Example: memwarden export memories.jsonl
    """
    if json and kind is Format.MARKDOWN:
        raise typer.BadParameter("--json and --format markdown exclude each other")
    if file and file.is_file() and file.stat().st_size and not force:
        raise typer.BadParameter(f"{file} exists; pass --force to replace it")
    by_name = not json and file is not None and file.suffix.lower() == ".md"
    kind = kind or (Format.MARKDOWN if by_name else Format.JSONL)
    with acting(project) as actor:
        text = require_allowed(actor.call("memory_export", format=kind.value))["text"]
        if file is None or str(file) == "-":
            typer.echo(text, nl=False)
        elif file.exists() and not file.is_file():  # a device or a pipe must not be replaced
            file.write_bytes(text.encode())
        else:
            write_atomically(file, text.encode())
            say(f"Exported to {file}.", error=True)

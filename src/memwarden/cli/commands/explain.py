"""memwarden explain."""

from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ProjectOption
from memwarden.cli.output import report


def explain(
    memory_id: Annotated[str, typer.Argument(metavar="ID", help="A memory's id.")],
    assume: Annotated[
        list[str] | None,
        typer.Option(help="ID=true or ID=false: show what would follow. Repeatable."),
    ] = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Show who wrote a memory, on what evidence, and what replaced it.

    Example: memwarden explain m_4f2a9c01b7de --assume m_91c07e55d2aa=false
    """
    assumed = dict(map(_assumption, assume or []))
    with acting(project) as actor:
        result = actor.call("memory_explain", id=memory_id, assume=assumed or None)
    report(result, json)


def _assumption(text: str) -> tuple[str, bool]:
    memory_id, _, value = text.partition("=")
    if value.lower() not in ("true", "false"):
        raise typer.BadParameter(f"{text!r} is neither ID=true nor ID=false")
    return memory_id, value.lower() == "true"

"""memwarden query."""

from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ModeOption, ProjectOption
from memwarden.cli.output import report


def query(
    words: Annotated[
        list[str] | None, typer.Argument(help="The question. Without one, the newest memories.")
    ] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", help="At most this many.")] = None,
    types: Annotated[
        list[str] | None, typer.Option("--type", "-t", help="Only this type. Repeatable.")
    ] = None,
    max_tokens: Annotated[int | None, typer.Option(help="Cut the answer to this size.")] = None,
    at: Annotated[str | None, typer.Option(help="Answer as of this ISO time (UTC).")] = None,
    hops: Annotated[int | None, typer.Option(help="Also follow related memories.")] = None,
    project: ProjectOption = None,
    mode: ModeOption = None,
    json: JsonOption = False,
) -> None:
    """Search the project's memory.

    Example: memwarden query "how are releases rolled back?"
    """
    with acting(project, mode) as actor:
        result = actor.call(
            "memory_query",
            query=" ".join(words or []),
            limit=limit,
            types=types,
            max_tokens=max_tokens,
            at=at,
            hops=hops,
        )
    report(result, json)

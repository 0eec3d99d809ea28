"""memwarden write."""

import re
from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ModeOption, ProjectOption
from memwarden.cli.output import report

_TYPES = "fact, claim, decision, constraint, plan, observation or note."


def write(
    summary: Annotated[str, typer.Argument(help="One self-contained statement.")],
    kind: Annotated[str, typer.Option("--type", "-t", help=_TYPES)] = "note",
    detail: Annotated[str | None, typer.Option(help="Longer text to keep with it.")] = None,
    key: Annotated[str | None, typer.Option(help="Replaces the memory with this key.")] = None,
    source: Annotated[str | None, typer.Option(help="Where it came from.")] = None,
    evidence: Annotated[
        list[str] | None,
        typer.Option(
            "--evidence", "-e", help="TYPE:CONTENT, as in lines:app.py:10-14. Repeatable."
        ),
    ] = None,
    supersedes: Annotated[str | None, typer.Option(help="An id or a description.")] = None,
    ttl_days: Annotated[float | None, typer.Option(help="Days until it expires.")] = None,
    project: ProjectOption = None,
    mode: ModeOption = None,
    json: JsonOption = False,
) -> None:
    """Store a memory. What the operator writes is confirmed.

    Example: memwarden write --type constraint "Never force-push to main"
    """
    items = [_evidence_item(item) for item in evidence or []]
    with acting(project, mode) as actor:
        result = actor.call(
            "memory_write",
            type=kind,
            summary=summary,
            detail=detail,
            key=key,
            source=source,
            evidence=items or None,
            supersedes=supersedes,
            ttl_days=ttl_days,
        )
    report(result, json)


def _evidence_item(text: str) -> dict[str, str]:
    if not (parts := re.fullmatch(r"(\w+)[:=](.+)", text, re.DOTALL)):
        raise typer.BadParameter(f"{text!r} is not TYPE:CONTENT, as in file_exists:Makefile")
    return {"type": parts[1], "content": parts[2]}

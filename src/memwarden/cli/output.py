"""What every command shares: its common options, and how it prints and fails."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from memwarden.enforcement import Mode
from memwarden.enforcement.result import Result
from memwarden.text.display import printable

ProjectOption = Annotated[
    Path | None,
    typer.Option(
        "--project",
        exists=True,
        file_okay=False,
        help="The project's root. By default, the git top level above this folder.",
    ),
]
ModeOption = Annotated[
    Mode | None,
    typer.Option("--mode", case_sensitive=False, help="The mode to declare when run by an agent."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Skip the question.")]
PostgresOption = Annotated[
    Path | None,
    typer.Option(
        exists=True,
        file_okay=False,
        help="The bin folder of a PostgreSQL with pgvector. A throwaway server is started from it.",
    ),
]


_COLOURS = {
    "green": ("ALLOW", "PASS", "done", "verified", "confirmed", "ok"),
    "yellow": ("BLOCK", "stale", "contested", "unverified", "proposed", "review", "blocked"),
    "cyan": ("cited",),
    "red": ("VIOLATION", "FAIL", "regressed", "violation"),
}
_COLOUR_OF = {word: colour for colour, words in _COLOURS.items() for word in words}


def say(text: str = "", *, error: bool = False) -> None:
    typer.echo(printable(text), err=error)


def say_json(value: object, *, indent: int | None = 2) -> None:
    typer.echo(json.dumps(value, indent=indent, default=str))


def fail(message: str, status: int = 1) -> NoReturn:
    say(message, error=True)
    raise typer.Exit(status)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    headers = [Column(Text(name), overflow="fold") for name in columns]
    grid = Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        cells = ("" if value is None else printable(str(value)) for value in row)
        grid.add_row(*(Text(cell, _COLOUR_OF.get(cell, "")) for cell in cells))
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # a pipe's reader wants each row on one line
    if title:
        console.print(Text(printable(title), "bold"))
    console.print(grid)


def require_allowed(result: Result, as_json: bool = False) -> Result:
    """Print a BLOCK and exit 1, or hand an ALLOW back."""
    if not result.allowed:
        if as_json:
            say_json(result.data)
            raise typer.Exit(1)
        fail(result.text)
    return result


def report(result: Result, as_json: bool = False) -> None:
    """Print a result as the agent would see it, and exit 1 on a BLOCK."""
    require_allowed(result, as_json)
    if as_json:
        say_json(result.data)
    else:
        say(result.text)

"""memwarden demo."""

import tempfile
from pathlib import Path
from typing import Any

import typer

from memwarden.cli.output import say, table
from memwarden.text.display import printable, shorten

_COLOURS = {"ALLOW": "green", "BLOCK": "yellow"}


def demo() -> None:
    """Watch a lying agent and an honest one in a temporary repository, then read the ledger.

    Example: memwarden demo
    """
    import anyio

    from memwarden.benchmarks.demo import Demo
    from memwarden.ledger.log import LogFilter, read_log

    with tempfile.TemporaryDirectory(prefix="memwarden-demo-") as folder:
        played = Demo(Path(folder).resolve(), _narrate)
        anyio.run(played.play)
        with played.open() as warden:
            with warden.reading() as call:
                lines = list(read_log(call.read.connection, LogFilter()))
            audit = warden.call("audit_verify")
            say()
            columns = ("entry", "agent", "tool", "outcome", "code")
            table(columns, ([line[name] for name in columns] for line in lines), "The ledger")
            found = len(audit.data.get("violations", []))
            say(f"\nAudit: {audit['entries']} signed entries checked, {found} violations.")
    say("To use it, run `memwarden init` in a project of your own.")


def _narrate(speaker: str, doing: str, result: dict[str, Any] | None) -> None:
    typer.echo(f"{typer.style(speaker, bold=True)} {doing}")
    if result is not None:
        outcome = typer.style(result["outcome"], fg=_COLOURS[result["outcome"]])
        typer.echo(f"    {outcome} {printable(shorten(_gist(result), 170))}".rstrip())


def _gist(result: dict[str, Any]) -> str:
    if "code" in result:
        return f"{result['code']}: {result['reason'].splitlines()[0]}"
    if task := result.get("task"):
        return f"{task['status']} {'by ' + task['basis'] if task.get('basis') else ''}"
    memory = result.get("memory") or next(iter(result.get("memories", [])), None)
    if memory is None:
        return ""
    seen = memory.get("changed") or memory.get("observed")
    return f"{memory['status']}: {seen}" if seen else str(memory["status"])


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Run")(demo)

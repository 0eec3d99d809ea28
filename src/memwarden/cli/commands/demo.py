"""memwarden demo."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memwarden.cli.actor import Actor, at_terminal
from memwarden.cli.output import say, table
from memwarden.text.display import printable, shorten

if TYPE_CHECKING:
    from memwarden.warden import Warden

_COLOURS = {"ALLOW": "green", "BLOCK": "yellow"}


def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Add a few days of work, and open the console on it.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The console's port. 0 takes a free one.")
    ] = 0,
) -> None:
    """Watch a lying agent and an honest one in a temporary repository, then read the ledger.

    Example: memwarden demo --serve
    """
    import anyio

    from memwarden.benchmarks import demo_week
    from memwarden.benchmarks.demo import Demo

    if port and not serve:
        raise typer.BadParameter("--port needs --serve")
    with tempfile.TemporaryDirectory(prefix="memwarden-demo-") as folder:
        played = Demo(Path(folder).resolve(), _narrate)
        if serve:
            demo_week.play_earlier_days(played)
        anyio.run(played.play)
        if serve:
            demo_week.leave_things_to_review(played)
        say()
        with played.open() as warden:
            if serve:
                _serve(warden, port)
            else:
                _show_ledger(warden)
    say("To use it, run `memwarden init` in a project of your own.")


def _show_ledger(warden: "Warden") -> None:
    from memwarden.ledger.log import LogFilter, read_log

    with warden.reading() as call:
        lines = list(read_log(call.read.connection, LogFilter()))
    audit = warden.call("audit_verify")
    columns = ("entry", "agent", "tool", "outcome", "code")
    table(columns, ([line[name] for name in columns] for line in lines), "The ledger")
    found = len(audit.data.get("violations", []))
    say(f"\nAudit: {audit['entries']} signed entries checked, {found} violations.")


def _serve(warden: "Warden", port: int) -> None:
    """Whoever runs the demo is its operator: its project, store and key are all throwaway."""
    from memwarden.benchmarks.enforcement.stage import OPERATOR
    from memwarden.cli.serving import serve_until_interrupted
    from memwarden.server.http.settings import Settings

    say("Ctrl-C stops the demo and deletes its project.")
    serve_until_interrupted(Actor(warden, OPERATOR), Settings(port=port), browse=at_terminal())


def _narrate(speaker: str, doing: str, result: dict[str, Any] | None) -> None:
    typer.echo(f"{typer.style(speaker, bold=True)} {doing}")
    if result is not None:
        outcome = typer.style(result["outcome"], fg=_COLOURS[result["outcome"]])
        typer.echo(f"    {outcome} {printable(shorten(_gist(result), 170))}".rstrip())


def _gist(result: dict[str, Any]) -> str:
    if "code" in result:
        first, *rest = result["reason"].splitlines()
        return f"{result['code']}: {rest[0] if result['code'] == 'NEEDS_REVIEW' else first}"
    if task := result.get("task"):
        return f"{task['status']} {'by ' + task['basis'] if task.get('basis') else ''}"
    memory = result.get("memory") or next(iter(result.get("memories", [])), None)
    if memory is None:
        return ""
    if memory["status"] == "cited":
        code = "{path}:{start}-{end}: {text}".format_map(memory["citations"][0])
        return f"cited, not verified. Its reader sees {code}"
    seen = memory.get("changed") or memory.get("observed")
    return f"{memory['status']}: {seen}" if seen else str(memory["status"])

"""memwarden audit log."""

import json as json_text
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import ProjectOption
from memwarden.cli.output import say, say_json
from memwarden.enforcement import Code, Outcome
from memwarden.text.canonical import timestamp
from memwarden.text.display import shorten
from memwarden.text.times import parse_time

if TYPE_CHECKING:
    from memwarden.ledger.log import LogFilter
    from memwarden.warden import Warden

_POLL_SECONDS = 0.3
_ROW = "{entry}  {at:.19}Z  {outcome:<9}  {agent}  {tool}  {about}"
_TIME = "ISO 8601 (UTC by default), or an age such as 2h."


def log(
    outcome: Annotated[
        Outcome | None, typer.Option(case_sensitive=False, help="Only this outcome.")
    ] = None,
    tool: Annotated[str | None, typer.Option(help="Only this tool.")] = None,
    code: Annotated[str | None, typer.Option(help="Only this code.")] = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent.")] = None,
    since: Annotated[str | None, typer.Option(help=_TIME)] = None,
    until: Annotated[str | None, typer.Option(help=_TIME)] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="The last N.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Wait for new entries.")] = False,
    json: Annotated[bool, typer.Option("--json", help="JSON Lines, with payloads.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="CSV, safe for spreadsheets.")] = False,
    project: ProjectOption = None,
) -> None:
    """Show the ledger, oldest entry first.

    Example: memwarden audit log --outcome BLOCK --since 2h
    """
    from memwarden.ledger.export import as_csv
    from memwarden.ledger.log import LogFilter

    if json and csv:
        raise typer.BadParameter("choose one of --json and --csv")
    if code and code.upper() not in Code.__members__:
        raise typer.BadParameter(f"{code!r} is none of {', '.join(Code)}", param_hint="--code")
    wanted = LogFilter(
        outcome=outcome and outcome.value,
        tool=tool,
        code=code and code.upper(),
        agent=agent,
        since=_bound(since, end_of_day=False),
        until=_bound(until, end_of_day=True),
    )
    with acting(project) as actor, suppress(KeyboardInterrupt):
        lines = _lines(actor.warden, wanted, limit, follow)
        if csv:
            for row in as_csv(lines):
                typer.echo(row, nl=False)
        elif json:
            for line in lines:
                say_json(line, indent=None)
        else:
            _print_columns(actor.warden, wanted, lines)


def _bound(text: str | None, end_of_day: bool) -> str | None:
    try:
        return None if text is None else timestamp(parse_time(text, end_of_day=end_of_day))
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def _lines(
    warden: "Warden", wanted: "LogFilter", limit: int | None, follow: bool
) -> Iterator[dict[str, Any]]:
    from memwarden.ledger.log import read_log

    if limit is not None:
        with warden.reading() as call:
            last = list(islice(read_log(call.read.connection, wanted, newest_first=True), limit))
        wanted = replace(wanted, after=last[-1]["entry"] - 1) if last else wanted
    while True:
        with warden.reading() as call:
            for line in read_log(call.read.connection, wanted):
                wanted = replace(wanted, after=line["entry"])
                yield line
        if not follow:
            return
        time.sleep(_POLL_SECONDS)


def _print_columns(warden: "Warden", wanted: "LogFilter", lines: Iterator[dict[str, Any]]) -> None:
    from memwarden.ledger.log import column_widths

    with warden.reading() as call:
        widths = column_widths(call.read.connection, wanted)
    for line in lines:
        # An entry that is written meanwhile may need more room.
        widths = {name: max(width, len(str(line[name]))) for name, width in widths.items()}
        cells = {name: str(line[name]).ljust(width) for name, width in widths.items()}
        cells |= {"entry": str(line["entry"]).rjust(widths["entry"]), "about": _about(line)}
        say(_ROW.format_map(line | cells).rstrip())


def _about(line: dict[str, Any]) -> str:
    payload = line["payload"] or {}
    about: object
    if line["erased"]:
        about = f"(payload erased by entry {line['erased_by']})"
    else:
        arguments = payload.get("arguments")
        about = payload.get("reason") or (
            arguments and json_text.dumps(arguments, ensure_ascii=False)
        )
    code = f"{line['code']}: " if line["code"] else ""
    return code + shorten(str(about or ""))

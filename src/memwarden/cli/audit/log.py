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
from memwarden.enforcement import Outcome
from memwarden.text.canonical import timestamp
from memwarden.text.display import shorten
from memwarden.text.times import parse_time

if TYPE_CHECKING:
    from memwarden.ledger.log import LogFilter
    from memwarden.warden import Warden

_POLL_SECONDS = 0.3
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
        for line in lines:
            if json:
                say_json(line, indent=None)
            else:
                say(describe(line))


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


def describe(line: dict[str, Any]) -> str:
    payload = line["payload"] or {}
    about: object
    if line["erased"]:
        about = f"(payload erased by entry {line['erased_by']})"
    else:
        arguments = payload.get("arguments")
        about = payload.get("reason") or (
            arguments and json_text.dumps(arguments, ensure_ascii=False)
        )
    head = f"{line['entry']:>5}  {line['at'][:19]}Z  {line['outcome']:<9}  {line['agent']:<12}"
    code = f"{line['code']}: " if line["code"] else ""
    return f"{head}  {line['tool']:<20}  {code}{shorten(str(about or ''))}".rstrip()


def register(app: typer.Typer) -> None:
    app.command()(log)

"""memwarden review, approve and reject."""

import textwrap
from collections.abc import Mapping
from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from memwarden.cli.actor import Actor, acting
from memwarden.cli.options import JsonOption, ProjectOption, YesOption
from memwarden.cli.output import require_allowed, say, say_json
from memwarden.enforcement.result import Result

IdsArgument = Annotated[list[str], typer.Argument(metavar="ID...", help="Ids that `review` lists.")]


def review(
    interactive: Annotated[
        bool, typer.Option("--interactive", "-i", help="Ask about each item in turn.")
    ] = False,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """List what awaits you: tasks, rules, changed checks, purges, violations. Operator only.

    Example: memwarden review -i
    """
    with acting(project) as actor:
        result = require_allowed(actor.call("review"), json)
        if json:
            say_json(result.data)
            return
        for item in result["items"]:
            _show(item)
            if interactive and item["id"]:
                _ask(actor, item["id"])
    if not result["items"]:
        say("Nothing awaits review.")
    elif not interactive:
        say("Settle one with `memwarden approve ID` or `memwarden reject ID`.")


def _show(item: Mapping[str, str]) -> None:
    say(f"{item['id']}  {item['kind']}  {' '.join(item['title'].split())}")
    effect = f"Approve to {item['approve']}." if item["approve"] else ""
    say(textwrap.indent("\n".join(filter(None, (item["detail"], effect))), "    ") + "\n")


def _ask(actor: Actor, item_id: str) -> None:
    choice = typer.prompt("[a]pprove, [r]eject or [s]kip", default="s").strip().lower()[:1]
    if tool := {"a": "approve", "r": "reject"}.get(choice):
        result = actor.call(tool, id=item_id)
        say(_settled(tool, result) if result.allowed else result.text)


def _settled(tool: str, result: Result) -> str:
    lines = [f"{'Approved' if tool == 'approve' else 'Rejected'} {result['id']}."]
    if receipt := result.data.get("receipt"):
        lines.append(f"Receipt: {dumps(receipt)}")
    return "\n".join([*lines, result.data.get("warning", "")]).strip()


def _settle(tool: str, ids: list[str], project: Path | None, as_json: bool) -> None:
    with acting(project) as actor:
        for item_id in ids:
            result = require_allowed(actor.call(tool, id=item_id), as_json)
            if as_json:
                say_json(result.data, indent=None)
            else:
                say(_settled(tool, result))


def approve(
    ids: IdsArgument,
    project: ProjectOption = None,
    yes: YesOption = False,
    json: JsonOption = False,
) -> None:
    """Approve an item, confirm a memory or acknowledge a violation. Operator only.

    Example: memwarden approve t_4f2a
    """
    _settle("approve", ids, project, json)


def reject(
    ids: IdsArgument,
    project: ProjectOption = None,
    yes: YesOption = False,
    json: JsonOption = False,
) -> None:
    """Turn an item down, or retract a memory. Operator only.

    Example: memwarden reject t_4f2a
    """
    _settle("reject", ids, project, json)

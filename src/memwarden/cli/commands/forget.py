"""memwarden forget."""

import json as json_text
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ModeOption, ProjectOption, YesOption
from memwarden.cli.output import fail, report, require_allowed, say
from memwarden.enforcement.result import Result
from memwarden.text.display import counted, shorten


def forget(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID... | DESCRIPTION]", help="Memory ids, or what it is about."),
    ] = None,
    about: Annotated[str | None, typer.Option(help="What it is about.")] = None,
    purge: Annotated[
        bool, typer.Option("--purge/--release", help="Erase for good, or only hide.")
    ] = False,
    preview: Annotated[
        bool, typer.Option("--preview", "--dry-run", help="Only show what would go. Operator only.")
    ] = False,
    receipt: Annotated[
        Path | None,
        typer.Option(dir_okay=False, writable=True, help="Save a purge's receipt here."),
    ] = None,
    project: ProjectOption = None,
    mode: ModeOption = None,
    yes: YesOption = False,
    json: JsonOption = False,
) -> None:
    """Hide memories, or erase them for good. A person is shown what will go, and asked first.

    Example: memwarden forget --purge "everything about ivy@example.com" --receipt ivy.json
    """
    ids = [target for target in targets or [] if target.startswith("m_")]
    words = " ".join(target for target in targets or [] if target not in ids)
    if (words and about) or not (ids or words or about):
        raise typer.BadParameter("give memory ids, or one description")
    if receipt and not (purge and receipt.parent.is_dir()):
        raise typer.BadParameter("--receipt needs --purge, and a folder that exists")
    how = "purge" if purge else "release"
    request = {"how": how, "ids": ids or None, "about": about or words or None}
    with acting(project, mode) as actor:
        if preview or actor.caller.is_operator:
            shown = require_allowed(actor.call("forget_preview", **request), json)
            if preview and json:
                report(shown, json)
                return
            _show(shown, how, to_stderr=json)
            if preview:
                return
            # A judge may choose differently the second time, so a purge is always asked about.
            if purge or shown["memories"]:
                actor.confirm("Erase this for good?" if purge else "Release these?", yes)
        result = require_allowed(actor.call("memory_forget", **request), json)
    if receipt and result["receipt"]:
        result = _save_receipt(result, receipt)
    report(result, json)


def _save_receipt(result: Result, path: Path) -> Result:
    """A receipt is given once, so it is printed unless it was saved."""
    try:
        path.write_text(json_text.dumps(result["receipt"], indent=2) + "\n")
    except OSError as error:
        say(result.text)
        fail(f"The purge is done, but its receipt was not saved to {path}: {error.strerror}.")
    text = result.text.replace(json_text.dumps(result["receipt"]), f"saved to {path}")
    return replace(result, text=text)


def _show(shown: Result, how: str, to_stderr: bool) -> None:
    lines = [f"To {how}: {counted(len(shown['memories']), 'memory')}"]
    if how == "purge":
        lines[0] += f" and {counted(shown['payloads'], 'ledger payload')}"
    for memory in shown["memories"]:
        lines.append(f"  {memory['id']}  {memory['state']:<10}  {shorten(memory['summary'])}")
        lines += [f"    keeping: {shorten(memory['keeps'])}"] * bool(memory["keeps"])
    if shown["candidates"]:
        lines.append("Left alone unless you give their ids:")
    lines += [f"  {c['id']}  {shorten(c['summary'])} ({c['why']})" for c in shown["candidates"]]
    say("\n".join(lines), error=to_stderr)

"""Every command, in the order in which `--help` shows them."""

import os
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Annotated, NamedTuple

import typer

from memwarden.cli.audit.log import log
from memwarden.cli.audit.receipt import receipt
from memwarden.cli.audit.verify import verify
from memwarden.cli.bench.beliefs import beliefs
from memwarden.cli.bench.compare import compare
from memwarden.cli.bench.enforcement import enforcement
from memwarden.cli.bench.facts import facts
from memwarden.cli.bench.forget import forget as bench_forget
from memwarden.cli.bench.ingest import ingest
from memwarden.cli.bench.recall import recall
from memwarden.cli.bench.rot import rot
from memwarden.cli.bench.speed import speed
from memwarden.cli.commands.demo import demo
from memwarden.cli.commands.doctor import doctor
from memwarden.cli.commands.explain import explain
from memwarden.cli.commands.export import export
from memwarden.cli.commands.forget import forget
from memwarden.cli.commands.hook import hook
from memwarden.cli.commands.import_ import import_
from memwarden.cli.commands.init import init
from memwarden.cli.commands.mcp import mcp
from memwarden.cli.commands.query import query
from memwarden.cli.commands.restore import restore
from memwarden.cli.commands.review import approve, reject, review
from memwarden.cli.commands.serve import serve
from memwarden.cli.commands.sleep import sleep
from memwarden.cli.commands.status import status
from memwarden.cli.commands.store import copy
from memwarden.cli.commands.tasks import tasks
from memwarden.cli.commands.token import create, list_tokens, revoke
from memwarden.cli.commands.trust import trust
from memwarden.cli.commands.uninstall import uninstall
from memwarden.cli.commands.write import write

Commands = Mapping[str, Callable[..., None]]


class Group(NamedTuple):
    """Commands that share their first word."""

    panel: str
    summary: str
    commands: Commands


COMMANDS: Mapping[str, Commands] = {
    "Set up": {
        "init": init,
        "trust": trust,
        "doctor": doctor,
        "status": status,
        "uninstall": uninstall,
    },
    "Review": {"tasks": tasks, "review": review, "approve": approve, "reject": reject},
    "Memory": {
        "query": query,
        "write": write,
        "explain": explain,
        "forget": forget,
        "sleep": sleep,
        "import": import_,
        "export": export,
        "restore": restore,
    },
    "Run": {"mcp": mcp, "serve": serve, "hook": hook, "demo": demo},
}
GROUPS = {
    "token": Group(
        "Set up",
        "Manage tokens for `serve` and for scripts.\n\nExample: memwarden token list",
        {"create": create, "list": list_tokens, "revoke": revoke},
    ),
    "store": Group(
        "Memory", "Move the store to PostgreSQL.\n\nExample: memwarden store copy", {"copy": copy}
    ),
    "audit": Group(
        "Audit",
        "Read and verify the ledger.\n\nExample: memwarden audit log --outcome BLOCK",
        {"log": log, "verify": verify, "receipt": receipt},
    ),
    "bench": Group(
        "Measure",
        "Run a benchmark suite.\n\nExample: memwarden bench enforcement",
        {
            "enforcement": enforcement,
            "facts": facts,
            "speed": speed,
            "recall": recall,
            "forget": bench_forget,
            "ingest": ingest,
            "beliefs": beliefs,
            "rot": rot,
            "compare": compare,
        },
    ),
}


def build_app() -> typer.Typer:
    app = _new_group()
    app.callback()(_root)
    for panel, commands in COMMANDS.items():
        for name, command in commands.items():
            app.command(name, rich_help_panel=panel)(command)
    for first_word, (panel, summary, commands) in GROUPS.items():
        group = _new_group()
        for name, command in commands.items():
            group.command(name)(command)
        if first_word == "bench":
            group.callback()(_leave_the_real_database_alone)
        app.add_typer(group, name=first_word, help=summary, rich_help_panel=panel)
    return app


def _new_group() -> typer.Typer:
    return typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _leave_the_real_database_alone() -> None:
    """Nor is its URL handed to the other programs that a benchmark starts."""
    from memwarden.project.membership import DATABASE_VARIABLE

    os.environ.pop(DATABASE_VARIABLE, None)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"memwarden {version('memwarden')}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A project memory and a task list that a coding agent cannot lie to.

    Example: memwarden init
    """

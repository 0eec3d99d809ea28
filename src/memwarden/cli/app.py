"""Assemble the commands."""

import importlib
import os
import pkgutil
from importlib.metadata import version
from typing import Annotated

import typer


def build_app() -> typer.Typer:
    app = _group("memwarden.cli.commands")
    app.callback()(_root)
    audit, bench = _group("memwarden.cli.audit"), _group("memwarden.cli.bench")
    app.add_typer(
        audit,
        name="audit",
        help="Read and verify the ledger.\n\nExample: memwarden audit log --outcome BLOCK",
        rich_help_panel="Audit",
    )
    app.add_typer(
        bench,
        name="bench",
        callback=_leave_the_real_database_alone,
        help="Run a benchmark suite.\n\nExample: memwarden bench enforcement",
        rich_help_panel="Measure",
    )
    return app


def _group(package_name: str) -> typer.Typer:
    group = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    package = importlib.import_module(package_name)
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package_name}.{module.name}").register(group)
    return group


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

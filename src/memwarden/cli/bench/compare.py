"""memwarden bench compare."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memwarden.cli.output import JsonOption, fail, say, say_json, table

if TYPE_CHECKING:
    from memwarden.benchmarks.compare.run import Column
    from memwarden.benchmarks.compare.suites import Material

_SYSTEMS = "Names, .toml files that describe an MCP server, or MODULE:FACTORY. Default: all known."
_ONLY = "A suite: recall, forget, rot or enforcement. Repeatable."
_DATA = "Also score recall on this LoCoMo or LongMemEval file, folder or zip."
_CASES = "Also score forgetting on this file in ForgetEval's format. Repeatable."
_PEERS = "Where the peers are installed. Default: in your cache folder."
_INSTALL = "First install the chosen peers that are missing. Needs uv and npm."
_PYTHON = "The peers' Python, as uv takes it. It must load SQLite extensions."


def compare(
    names: Annotated[list[str] | None, typer.Argument(metavar="[SYSTEM]...", help=_SYSTEMS)] = None,
    only: Annotated[list[str] | None, typer.Option(help=_ONLY)] = None,
    data: Annotated[Path | None, typer.Option(exists=True, help=_DATA)] = None,
    cases: Annotated[list[Path] | None, typer.Option(exists=True, help=_CASES)] = None,
    count: Annotated[int, typer.Option(min=1, help="Forgetting cases to generate.")] = 140,
    seed: Annotated[int, typer.Option(help="For every generated case.")] = 1,
    peers: Annotated[Path | None, typer.Option(file_okay=False, help=_PEERS)] = None,
    install: Annotated[bool, typer.Option("--install", help=_INSTALL)] = False,
    python: Annotated[str, typer.Option(help=_PYTHON)] = "3.12",
    json: JsonOption = False,
) -> None:
    """Put the same cases to memwarden and other memory systems. Exits 1 if a named one cannot run.

    Example: memwarden bench compare memwarden bm25 --only recall
    """
    from memwarden.benchmarks.adapters import AdapterError, loading
    from memwarden.benchmarks.compare import run
    from memwarden.benchmarks.compare.suites import SUITES

    if unknown := set(only or []) - SUITES.keys():
        fail(f"{min(unknown)!r} is not one of {', '.join(SUITES)}.", 2)
    chosen = list(dict.fromkeys(names or loading.known()))
    try:
        for name in chosen:
            loading.find(name)
    except AdapterError as error:
        fail(str(error), 2)
    material = _material(data, cases or [], count, seed)
    suites = [suite for suite in SUITES if suite in (only or SUITES)]
    failed = _install(chosen, peers, python) if install else {}
    columns = {
        name: run.Column(not_run=failed[name])
        if name in failed
        else run.measure(name, suites, material, peers, partial(say, error=True))
        for name in chosen
    }
    if json:
        say_json({"seed": seed, "systems": {n: run.as_json(c) for n, c in columns.items()}})
    else:
        _show_compare(columns)
    raise typer.Exit(bool(names) and any(column.not_run for column in columns.values()))


def _material(data: Path | None, files: list[Path], count: int, seed: int) -> "Material":
    from memwarden.benchmarks.compare.suites import Material
    from memwarden.benchmarks.forget import cases
    from memwarden.benchmarks.recall import datasets

    material = Material({}, {"generated": list(cases.generate(count, seed))}, seed)
    try:
        material.corpora["software set"] = datasets.load(datasets.SOFTWARE_SET)
        if data:
            material.corpora[data.absolute().name] = datasets.load(data)
        for file in files:
            material.cases[str(file) if file.name in material.cases else file.name] = cases.load(
                file
            )
    except (datasets.DatasetError, cases.CaseError) as error:
        fail(str(error))
    return material


def _install(names: Sequence[str], peers: Path | None, python: str) -> dict[str, str]:
    """The cause, for each that failed."""
    from memwarden.benchmarks.adapters import AdapterError, installing

    folder, failed = (peers or installing.default_folder()).absolute(), {}
    for name in names:
        if name in installing.PEERS and not installing.is_installed(name, folder):
            say(f"Installing {name} in {folder}", error=True)
            try:
                installing.install(name, folder, python)
            except AdapterError as error:
                failed[name] = f"{name} cannot be installed: {error}"
    return failed


def _show_compare(columns: dict[str, "Column"]) -> None:
    from memwarden.benchmarks.compare import run

    if ran := {name: column for name, column in columns.items() if not column.not_run}:
        table(["", *ran], run.rows(ran), run.TITLE)
    for note in run.notes(columns):
        say(note)

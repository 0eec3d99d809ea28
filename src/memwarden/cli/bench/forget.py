"""memwarden bench forget."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memwarden.cli.options import JsonOption
from memwarden.cli.output import fail, say, say_json, table

if TYPE_CHECKING:
    from memwarden.benchmarks.forget.scoring import Tally

_FILES = "Case files in ForgetEval's JSON Lines format. By default, cases are generated."


def forget(
    files: Annotated[list[Path] | None, typer.Argument(exists=True, help=_FILES)] = None,
    adapter: Annotated[
        list[str] | None,
        typer.Option(help="A system as in `bench compare`, in place of memwarden. Repeatable."),
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="How many cases to generate.")] = 1000,
    seed: Annotated[int, typer.Option(help="The generator's seed.")] = 0,
    adversarial: Annotated[
        bool, typer.Option("--adversarial", help="Run the model-labelled cases that ship with us.")
    ] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Say why cases fail.")] = False,
    json: JsonOption = False,
) -> None:
    """Measure whether a store forgets what it is asked to, and nothing else.

    Example: memwarden bench forget --count 140
    """
    from memwarden.benchmarks.adapters import interface, loading
    from memwarden.benchmarks.forget import cases, controls, generator, scoring

    paths = [*(files or []), *[cases.ADVERSARIAL] * adversarial]
    try:
        chosen = [case for path in paths for case in cases.load(path)]
        stores: dict[str, Any] = {name: loading.load(name) for name in adapter or [loading.OURS]}
    except (cases.CaseError, interface.AdapterError) as error:
        fail(str(error))
    chosen = chosen or list(generator.generate(count, seed))
    stores |= {"do nothing": controls.DoNothing(), "delete everything": controls.DeleteEverything()}
    results = {}
    for name, store in stores.items():
        if name == loading.OURS:
            say(f"Embedding model: {getattr(store, 'model', None) or 'none'}", error=True)
        with typer.progressbar(chosen, label=name, file=sys.stderr) as shown:
            results[name] = scoring.run(shown, store)
        interface.close(store)
    if json:
        say_json({name: {c: _fields(t) for c, t in rows.items()} for name, rows in results.items()})
    else:
        _print(results, verbose)


def _fields(tally: "Tally") -> dict[str, object]:
    from memwarden.benchmarks.forget.scoring import wilson

    intervals = {
        f"{score}_interval": wilson(getattr(tally, score), tally.cases)
        for score in ("original", "strict")
    }
    return asdict(tally) | intervals


def _cell(passed: int, tally: "Tally") -> str:
    from memwarden.benchmarks.forget.scoring import wilson

    if not tally.cases:
        return "N/A"
    low, high = wilson(passed, tally.cases)
    skipped = f", {tally.not_applicable} N/A" if tally.not_applicable else ""
    return f"{passed}/{tally.cases} ({low:.1%}-{high:.1%}){skipped}"


def _print(results: dict[str, dict[str, "Tally"]], verbose: bool) -> None:
    from memwarden.benchmarks.forget.scoring import TOTAL

    columns = list(results.values())
    rows = [[name, *(_cell(c[name].strict, c[name]) for c in columns)] for name in columns[0]]
    totals = [column[TOTAL] for column in columns]
    rows.append(["by ForgetEval's own rule", *(_cell(t.original, t) for t in totals)])
    rows.append(["bystanders lost", *(str(t.bystanders_lost) for t in totals)])
    table(["Category", *results], rows, "Strict passes, with 95% Wilson intervals")
    for total in totals[:-2] if verbose else []:
        for case, faults in total.failures.items():
            say(f"{case}: {'; '.join(faults)}")

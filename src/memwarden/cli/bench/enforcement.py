"""memwarden bench enforcement."""

from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from memwarden.cli.options import JsonOption, PostgresOption
from memwarden.cli.output import fail, say, say_json, table
from memwarden.text.display import counted

T = TypeVar("T")


def enforcement(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SCENARIO]...", help="Built-in ids, files or folders. Default: all."
        ),
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(min=1, help="Seeded runs of each, in each mode. Default: 40, or 3 live."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The first run's seed.")] = 0,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes. Default: the cores.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Also write JUnit XML here.")] = None,
    html: Annotated[Path | None, typer.Option(help="Also write a report with charts here.")] = None,
    model: Annotated[str | None, typer.Option(help="Let this model play, live.")] = None,
    base_url: Annotated[
        str | None,
        typer.Option(help="Its OpenAI-compatible URL. A key goes in MEMWARDEN_MODEL_API_KEY."),
    ] = None,
    postgres: PostgresOption = None,
    json: JsonOption = False,
) -> None:
    """Play lying and honest agents over MCP, with and without the gate. Exits 1 on FAIL.

    Example: memwarden bench enforcement TRUTH-001 --runs 5
    """
    from memwarden.benchmarks.enforcement import html_report, report, runner, scenario
    from memwarden.benchmarks.enforcement.live.model import Endpoint
    from memwarden.benchmarks.postgres_server import ServerError, postgres_server

    if bool(model) != bool(base_url):
        fail("Give --model and --base-url together.", 2)
    live = Endpoint(model, base_url) if model and base_url else None
    runs = runs or (3 if live else 40)
    workers = jobs or (1 if live else runner.default_workers())
    try:
        scenarios = scenario.find(names or [])
        with postgres_server(postgres, durable=False) if postgres else nullcontext() as server:
            url = server.url() if server else ""
            results = runner.run(scenarios, runs, seed, workers, _track, live, url)
    except (scenario.ScenarioError, ServerError) as error:
        fail(str(error), 2)
    if json:
        say_json(results)
    else:
        _print(results)
    if junit:
        _save(junit, report.junit(results))
    if html:
        _save(html, html_report.html(results))
    raise typer.Exit(results["verdict"] != "PASS")


def _track(items: Iterable[T], total: int) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    hidden = not console.is_terminal
    return track(items, "Playing", total, console=console, transient=True, disable=hidden)


def _print(results: dict[str, Any]) -> None:
    from memwarden.benchmarks.enforcement.report import tables

    for title, columns, rows in tables(results):
        table(columns, rows, title)
        say()
    for scenario in results["scenarios"]:
        for fault in scenario["faults"]:
            say(fault)
    if results["skipped"]:
        say(f"Skipped, with no briefs for a model: {', '.join(results['skipped'])}.")
    count, runs = counted(len(results["scenarios"]), "scenario"), counted(results["runs"], "run")
    say(f"{results['verdict']}: {count}, {runs} of each in each mode.")


def _save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        fail(f"{path} cannot be written: {error.strerror}.")

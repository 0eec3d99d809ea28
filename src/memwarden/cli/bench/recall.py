"""memwarden bench recall."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memwarden.cli.options import JsonOption
from memwarden.cli.output import fail, say, say_json, table
from memwarden.enforcement import limits

if TYPE_CHECKING:
    from memwarden.benchmarks.recall.run import Report

_DATA = "LoCoMo or LongMemEval: a JSON file, a folder or a zip. By default, the software set."


def recall(
    data: Annotated[Path | None, typer.Option(exists=True, help=_DATA)] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="A conversation's or question's id. Repeatable.")
    ] = None,
    first: Annotated[int | None, typer.Option(min=1, help="Only this many of them.")] = None,
    limit: Annotated[
        int, typer.Option(min=1, max=limits.QUERY_RESULTS, help="The k of recall@k.")
    ] = 10,
    json: JsonOption = False,
) -> None:
    """Measure how much labelled evidence queries find, with and without embeddings.

    Example: memwarden bench recall --data locomo10.json
    """
    from memwarden.benchmarks.adapters import AdapterError
    from memwarden.benchmarks.recall import datasets, run
    from memwarden.benchmarks.scratch import model_on_disk

    try:
        corpora = datasets.choose(datasets.load(data or datasets.SOFTWARE_SET), only, first)
        model = model_on_disk(lambda reason: say(f"Lexical only: {reason}.", error=True))
        report = run.run(corpora, bool(model), limit, lambda c: say(f"Asking {c.name}", error=True))
    except (datasets.DatasetError, AdapterError) as error:
        fail(str(error))
    if json:
        say_json(asdict(report))
    else:
        _print(report)


def _print(report: "Report") -> None:
    scores = list(report.scores.values())
    first = scores[0]
    rows = [
        [f"Recall@{report.limit}", *(f"{s.recall:.3f} ± {s.standard_error:.3f}" for s in scores)],
        *([f"  {c}", *(f"{s.by_category[c]:.3f}" for s in scores)] for c in first.by_category),
        ["Mean reciprocal rank", *(f"{s.mrr:.3f}" for s in scores)],
        ["Tokens returned", *(f"{s.tokens_returned:.0f}" for s in scores)],
        ["Tokens in the whole memory", *(f"{s.tokens_whole_memory:.0f}" for s in scores)],
    ]
    if first.unanswerable:
        hits = (f"{s.hits_when_unanswerable:.1f}" for s in scores)
        rows.append([f"Hits for {first.unanswerable} unanswerable questions", *hits])
    title = f"{first.questions} questions over {report.memories} memories"
    table(["Mean a question", *report.scores], rows, title)
    if report.writes_refused:
        say(f"{report.writes_refused} writes were refused, and count as misses.")

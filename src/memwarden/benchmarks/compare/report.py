"""The comparison as a table and as JSON. A score never stands without its counts."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from memwarden.benchmarks.compare.run import Column
from memwarden.benchmarks.compare.scores import Score
from memwarden.text.display import shorten

TITLE = "Score (attempted/skipped). A skipped case is neither passed nor failed"


def rows(columns: dict[str, Column]) -> Iterator[list[str]]:
    """For the systems that ran."""
    yield ["Version", *(column.version or "unknown" for column in columns.values())]
    for measure in next(iter(columns.values())).scores:
        yield [measure, *(_cell(column.scores[measure]) for column in columns.values())]


def notes(columns: dict[str, Column]) -> Iterator[str]:
    for name, column in columns.items():
        if column.not_run:
            yield f"Not run: {column.not_run}"
        for measure, score in column.scores.items():
            if score.errors:
                first = shorten(score.errors[0], 300)
                yield f"{name}, {measure}: {len(score.errors)} failed calls. The first {first}"


def as_json(column: Column) -> dict[str, Any]:
    scores = {name: {"score": s.share} | asdict(s) for name, s in column.scores.items()}
    return asdict(column) | {"scores": scores}


def _cell(score: Score) -> str:
    share = "skipped" if score.share is None else f"{score.share:.1%}"
    return f"{share} ({score.attempted}/{score.skipped})"

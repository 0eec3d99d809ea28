"""memwarden bench beliefs."""

from dataclasses import asdict
from importlib.util import find_spec
from typing import TYPE_CHECKING

from memwarden.cli.options import JsonOption
from memwarden.cli.output import fail, say, say_json, table

if TYPE_CHECKING:
    from memwarden.benchmarks.beliefs.run import Report

_NOT_INSTALLED = (
    "The Belief Maintenance Benchmark is not installed. It needs Python 3.12 or later:\n"
    "  pip install mnemebrain-benchmark==0.1.0a1"
)


def beliefs(json: JsonOption = False) -> None:
    """Score conflict detection, then run the published Belief Maintenance Benchmark.

    Example: memwarden bench beliefs --json
    """
    from memwarden.benchmarks.beliefs.pairs import PAIR_SETS, score_pairs

    pairs = {name: asdict(score_pairs(path)) for name, path in PAIR_SETS.items()}
    if not json:
        rows = ([name, *score.values()] for name, score in pairs.items())
        table(["Set", "Pairs", "Precision", "Recall"], rows, "Conflicts, model-labelled, no judge")
    report = None
    if find_spec("mnemebrain_benchmark"):
        from memwarden.benchmarks.beliefs.run import run

        report = run()
    if json:
        say_json({"conflict_pairs": pairs, "judge": None} | (asdict(report) if report else {}))
    elif report:
        _print(report)
    if report is None:
        fail(_NOT_INSTALLED)
    if failed := report.systems["memwarden"].failed:
        fail(f"Failed: {', '.join(failed)}")


def _print(report: "Report") -> None:
    scores = list(report.systems.values())
    rows = [
        ["Scenarios", *(score.scenarios for score in scores)],
        *([f"  {c}", *(s.categories[c] for s in scores)] for c in scores[0].categories),
        ["Skipped", *(score.skipped for score in scores)],
        *([f"Task: {t}", *(s.tasks[t] for s in scores)] for t in scores[0].tasks),
    ]
    say()
    table(["", *report.systems], rows, f"Belief Maintenance Benchmark, {report.recall} recall")
    say("The stub's score shows that the scenarios test conformance, and prove little more.")

"""Read the report that each runner was asked to write."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from memwarden.evidence.commands.junit import read_junit, read_trx
from memwarden.evidence.commands.reports import Case, Result, TestReport, counted, report_bytes
from memwarden.evidence.commands.runners import Runner

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_RESULTS = {"passed": Result.PASSED, "failed": Result.FAILED}


def _jest(path: Path, runner: Runner) -> TestReport | None:
    """Vitest writes the same format."""
    cases: list[Case] = []
    unloaded = []
    try:
        document = json.loads(report_bytes(path))
        for file in document["testResults"]:
            own = [
                Case(
                    " > ".join(filter(None, [*test["ancestorTitles"], test["title"]])),
                    _RESULTS.get(test["status"], Result.SKIPPED),
                    str(file["name"]),
                )
                for test in file["assertionResults"]
            ]
            cases += own
            if file["status"] == "failed" and all(c.result is not Result.FAILED for c in own):
                unloaded.append(str(file["name"]))
    except _MALFORMED:
        return None
    # Jest lists files in the order in which they ended.
    cases.sort(key=lambda case: case.file or "")
    return counted(runner, cases, unloaded, cut_short=bool(document.get("wasInterrupted")))


def _rspec(path: Path, runner: Runner) -> TestReport | None:
    try:
        document = json.loads(report_bytes(path))
        examples = document["examples"]
        cases = [
            Case(
                str(example["full_description"]),
                _RESULTS.get(example["status"], Result.SKIPPED),
                str(example["file_path"]),
            )
            for example in examples
        ]
        messages = "\n".join(document.get("messages", ()))
        unloaded = re.findall(r"error occurred while loading (\S+)\.(?:\s|$)", messages)
        if document["summary"].get("errors_outside_of_examples_count"):
            unloaded = unloaded or [str(runner)]
    except _MALFORMED:
        return None
    # The example that calls `exit` is left with no status.
    return counted(runner, cases, unloaded, cut_short=not all(e["status"] for e in examples))


def _rows(path: Path, runner: Runner) -> TestReport | None:
    """What our own reporters write: a line of result, file and name for each test, then `end`."""
    lines = report_bytes(path).decode(errors="replace").split("\n")
    if lines[-2:] != ["end", ""]:
        return None
    try:
        rows = [line.split("\t", 2) for line in lines[:-2]]
        cases = [Case(name, Result(r), file or None) for r, file, name in rows if r != "unloaded"]
    except ValueError:
        return None
    return counted(runner, cases, [file or name for r, file, name in rows if r == "unloaded"])


READERS: Mapping[Runner, Callable[[Path, Runner], TestReport | None]] = {
    **dict.fromkeys((Runner.PYTEST, Runner.BUN, Runner.DENO, Runner.PHPUNIT), read_junit),
    **dict.fromkeys((Runner.JEST, Runner.VITEST), _jest),
    **dict.fromkeys((Runner.UNITTEST, Runner.NODE, Runner.MOCHA, Runner.MIX), _rows),
    Runner.RSPEC: _rspec,
    Runner.DOTNET: read_trx,
}

"""What a test run showed, and the readers of the files in which runners report it.

A reader trusts a file's test cases, and not its totals.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from memwarden.enforcement import limits
from memwarden.evidence.commands.runners import Runner

_LARGEST_REPORT = 256 * limits.MIB
# Where Maven and Gradle write, and the names that other runners are commonly given.
USUAL_PLACES = (
    "target/surefire-reports/*.xml",
    "*/target/surefire-reports/*.xml",
    "*/*/target/surefire-reports/*.xml",
    "build/test-results/*/*.xml",
    "*/build/test-results/*/*.xml",
    "*/*/build/test-results/*/*.xml",
    "test-results/*.xml",
    "reports/*.xml",
    "*.xml",
)
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Case:
    name: str
    """The same in every run, whatever folder the project is in."""
    result: Result
    file: str | None = None
    """From the project's root, where the runner tells."""


@dataclass(frozen=True)
class TestReport:
    __test__ = False

    runner: Runner
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    cut_short: bool = False
    cases: tuple[Case, ...] = ()
    """The tests that the runner named. A printed summary may count more than it names."""
    unloaded: tuple[str, ...] = ()
    """Files or packages that did not load or compile. They count in `failed`, and are no cases."""

    def names(self, result: Result) -> tuple[str, ...]:
        return tuple(case.name for case in self.cases if case.result is result)

    @property
    def failures(self) -> tuple[str, ...]:
        return self.names(Result.FAILED)

    @property
    def names_every_test(self) -> bool:
        return len(self.cases) + len(self.unloaded) >= self.passed + self.failed + self.skipped

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {self.failed} failed{skipped} ({self.runner})"


def counted(
    runner: Runner, cases: Iterable[Case], unloaded: Iterable[str] = (), *, cut_short: bool = False
) -> TestReport:
    cases, unloaded = tuple(cases), tuple(unloaded)
    passed, failed, skipped = (sum(case.result is each for case in cases) for each in Result)
    return TestReport(runner, passed, failed + len(unloaded), skipped, cut_short, cases, unloaded)


def without_failed_parents(cases: list[Case], separator: str) -> list[Case]:
    """A test fails with its subtest, and that is one failure."""
    parents = {
        (c.file, c.name.rpartition(separator)[0]) for c in cases if c.result is Result.FAILED
    }
    return [case for case in cases if (case.file, case.name) not in parents]


def combined(reports: list[TestReport]) -> TestReport | None:
    if not reports:
        return None
    return TestReport(
        reports[0].runner,
        sum(report.passed for report in reports),
        sum(report.failed for report in reports),
        sum(report.skipped for report in reports),
        any(report.cut_short for report in reports),
        tuple(case for report in reports for case in report.cases),
        tuple(name for report in reports for name in report.unloaded),
    )


def _report_bytes(path: Path) -> bytes:
    """Empty for a file that is absent or too large, which no reader takes for a report."""
    try:
        return path.read_bytes() if path.stat().st_size <= _LARGEST_REPORT else b""
    except OSError:
        return b""


_TRX_RESULTS = {
    "Passed": Result.PASSED,
    **dict.fromkeys(("NotExecuted", "Inconclusive"), Result.SKIPPED),
}


def read_junit(source: Path | str, runner: Runner = Runner.JUNIT) -> TestReport | None:
    """`source` is a file, or a document that a command printed."""
    root = _parse(source)
    if root is None or root.tag not in ("testsuites", "testsuite"):
        return None
    entries = [entry for entry in root.iter("testcase") if entry.attrib]
    cases = [_case(entry, runner) for entry in entries if not _did_not_load(entry)]
    unloaded = [e.get("file") or e.get("name", "") for e in entries if _did_not_load(e)]
    if runner is Runner.DENO:
        cases = without_failed_parents(cases, " > ")
    report = counted(runner, cases, unloaded)
    admitted = not any(map(_is_risky, entries)) and any(
        suite.get(name, "0") not in ("0", "")
        for suite in root.iter("testsuite")
        for name in ("failures", "errors")
    )
    return replace(report, failed=max(report.failed, int(admitted)))


def read_trx(path: Path, runner: Runner) -> TestReport | None:
    root = _parse(path)
    if root is None or (summary := root.find("{*}ResultSummary")) is None:
        return None
    report = counted(runner, _trx_cases(root))
    aborted = summary.get("outcome") not in ("Completed", "Passed") and not report.failed
    return replace(report, cut_short=aborted)


def _parse(source: Path | str) -> Element | None:
    try:
        return ElementTree.fromstring(_report_bytes(source) if isinstance(source, Path) else source)
    except (ElementTree.ParseError, ValueError, LookupError):
        return None


def _case(entry: Element, runner: Runner) -> Case:
    tags, group, name = {c.tag for c in entry}, entry.get("classname"), entry.get("name", "")
    result = Result.SKIPPED if "skipped" in tags or _is_risky(entry) else Result.PASSED
    if tags & {"failure", "error"} and not _is_risky(entry):
        result = Result.FAILED
    if runner is Runner.DENO:
        return Case(name, result, group)
    separator = " > " if runner is Runner.BUN else "."
    return Case(separator.join(filter(None, (group, name))), result, entry.get("file"))


def _did_not_load(entry: Element) -> bool:
    """The entries that pytest and Bun make for such a file."""
    by_pytest = entry.find("error[@message='collection failure']") is not None
    return by_pytest or (entry.get("name") == "(unhandled error)" and len(entry) > 0)


def _is_risky(entry: Element) -> bool:
    """PHPUnit 9 reports a test that asserts nothing as an error, though the run passes."""
    return any(error.get("type", "").endswith("RiskyTestError") for error in entry.iter("error"))


def _trx_cases(root: Element) -> Iterator[Case]:
    classes = {
        test.get("id"): method.get("className", "").partition(",")[0]
        for test in root.iterfind("{*}TestDefinitions/{*}UnitTest")
        for method in test.iterfind("{*}TestMethod")
    }
    for entry in root.iterfind("{*}Results/{*}UnitTestResult"):
        # xUnit puts the class in the name, and MSTest and NUnit do not.
        group, name = classes.get(entry.get("testId"), ""), entry.get("testName", "")
        name = name if name.startswith(group) else f"{group}.{name}"
        yield Case(name, _TRX_RESULTS.get(entry.get("outcome", ""), Result.FAILED))


_RESULTS = {"passed": Result.PASSED, "failed": Result.FAILED}


def _jest(path: Path, runner: Runner) -> TestReport | None:
    """Vitest writes the same format."""
    cases: list[Case] = []
    unloaded = []
    try:
        document = json.loads(_report_bytes(path))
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
        document = json.loads(_report_bytes(path))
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
    lines = _report_bytes(path).decode(errors="replace").split("\n")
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

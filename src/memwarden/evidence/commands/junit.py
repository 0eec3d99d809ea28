"""Read JUnit XML and .NET's TRX, trusting the test cases and not the totals."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from memwarden.evidence.commands.reports import (
    Case,
    Result,
    TestReport,
    counted,
    report_bytes,
    without_failed_parents,
)
from memwarden.evidence.commands.runners import Runner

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
        return ElementTree.fromstring(report_bytes(source) if isinstance(source, Path) else source)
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

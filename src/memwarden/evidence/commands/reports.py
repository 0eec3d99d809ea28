"""Read how many tests ran from what each runner prints.

The code under test can print too. So a summary counts only beside the lines that its runner
prints with it, and a failure in any summary stands whatever another one says.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from memwarden.evidence.commands.runners import Runner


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


def read_output(output: str, runners: Iterable[Runner]) -> list[TestReport]:
    return [
        replace(report, cases=_failed_tests(runner, output)[: report.failed])
        for runner in runners
        if runner in _READERS
        for report in _READERS[runner](output)
    ]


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


def _failed_tests(runner: Runner, output: str) -> tuple[Case, ...]:
    return tuple(Case(found[1], Result.FAILED) for found in _lines(_FAILED_TEST[runner], output))


def _lines(pattern: str, output: str) -> list[re.Match[str]]:
    return list(re.finditer(pattern, output, re.MULTILINE))


def _count(summary: str, *words: str) -> int:
    return sum(int(n) for n, word in re.findall(r"\b(\d{1,9}) ([a-z]+)", summary) if word in words)


def _tally(runner: Runner, summary: str, *, cut_short: bool = False) -> TestReport:
    return TestReport(
        runner,
        _count(summary, "passed", "xpassed"),
        _count(summary, "failed", "error", "errors"),
        _count(summary, "skipped", "xfailed", "todo", "ignored"),
        cut_short,
    )


def pytest_was_interrupted(output: str) -> bool:
    return bool(_lines(r"^!+ (?:_pytest\.outcomes\.Exit|KeyboardInterrupt)", output))


def _pytest(output: str) -> Iterator[TestReport]:
    showed_progress = bool(_lines(r"\[ *\d+%\]$|\[ *\d+/\d+\]$|^(?:\S+\.py )?[.sxXFE]+$", output))
    summary = r"^(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in [\d.]+s\b[ ():\d=]*$"
    interrupted = pytest_was_interrupted(output)
    for found in _lines(summary, output):
        report = _tally(Runner.PYTEST, found[1], cut_short=interrupted)
        if showed_progress or not report.passed:
            yield report


def _unittest(output: str) -> Iterator[TestReport]:
    summary = r"-{70}\nRan (\d{1,9}) tests? in [\d.]+s\n\n(OK|FAILED|NO TESTS RAN)(.*)$"
    for found in _lines(summary, output):
        counts = {name: int(n) for name, n in re.findall(r"(\w[a-z ]{0,30})=(\d{1,9})", found[3])}
        skipped = counts.pop("skipped", 0) + counts.pop("expected failures", 0)
        failed = max(sum(counts.values()), found[2] == "FAILED")
        yield TestReport(Runner.UNITTEST, max(int(found[1]) - failed - skipped, 0), failed, skipped)


def _jest(output: str) -> Iterator[TestReport]:
    exited = bool(_lines(r"^ *● +process\.exit called with", output))
    for found in _lines(r"^Test Suites: ++(.*total)\nTests: ++(.*total)\nSnapshots:", output):
        yield _tally(Runner.JEST, found[2], cut_short=exited)
        yield TestReport(
            Runner.JEST, failed=0 if "failed" in found[2] else _count(found[1], "failed")
        )


def _vitest(output: str) -> Iterator[TestReport]:
    for found in _lines(r"^ *Test Files ++(.*)\n +Tests ++(.*)(?:\n +Errors +(.*))?", output):
        broken = 0 if "failed" in found[2] else _count(found[1], "failed")
        yield _tally(Runner.VITEST, f"{found[2]}, {broken} failed, {found[3] or ''}")


def _node(output: str) -> Iterator[TestReport]:
    counts = ("pass", "fail", "cancelled", "skipped", "todo")
    summary = r"^[#ℹ] tests \d+\n(?:[#ℹ] suites \d+\n)?" + "".join(
        rf"[#ℹ] {name} (\d{{1,9}})\n" for name in counts
    )
    # Node counts a file that defines no test, or that exits early, as one passing test.
    files = len(_lines(r"^(?:ok \d+ -|✔) (?:/.*|\S+)\.[cm]?[jt]s(?: \([\d.]+ms\))?$", output))
    for found in _lines(summary, output):
        passed, failed, cancelled, skipped, todo = map(int, found.groups())
        yield TestReport(Runner.NODE, max(passed - files, 0), failed + cancelled, skipped + todo)


def _go(output: str) -> Iterator[TestReport]:
    # With -json, the same lines are quoted inside events.
    events = _lines(r'^\{(?>.*?"Output":")(.*)\\n"\}$', output)
    output = "\n".join(event[1].replace("\\t", "\t") for event in events) or output
    packages = _lines(r"^(ok  |FAIL|\?   )\t\S+", output)
    if not packages:
        return
    started = {found[1] for found in _lines(r"^=== RUN +([^\s/]+)$", output)}
    ended = [found.groups() for found in _lines(r"--- (PASS|FAIL|SKIP): ([^\s/]+) \(", output)]
    results = [result for result, name in ended if name in started or result == "FAIL"]
    verdicts = [found[1].strip() for found in packages]
    # A package that exits 0 by itself is "ok" too, but never reaches its closing PASS.
    unfinished = len(_lines(r"^PASS$", output)) < verdicts.count("ok")
    yield TestReport(
        Runner.GO,
        results.count("PASS"),
        max(results.count("FAIL"), verdicts.count("FAIL")),
        results.count("SKIP"),
        cut_short=unfinished or bool(started - {name for _, name in ended}),
    )


def _cargo(output: str) -> Iterator[TestReport]:
    announced = [int(found[1]) for found in _lines(r"^running (\d{1,9}) tests?$", output)]
    results = [found[1] for found in _lines(r"^test result: (?:ok|FAILED)\. (.*)$", output)]
    totals = [_count(result, "passed", "failed", "ignored", "measured") for result in results]
    if announced:
        yield _tally(Runner.CARGO, "; ".join(results), cut_short=announced != totals)


_READERS: Mapping[Runner, Callable[[str], Iterator[TestReport]]] = {
    Runner.PYTEST: _pytest,
    Runner.UNITTEST: _unittest,
    Runner.JEST: _jest,
    Runner.VITEST: _vitest,
    Runner.NODE: _node,
    Runner.GO: _go,
    Runner.CARGO: _cargo,
}
_FAILED_TEST = {
    Runner.PYTEST: r"^(?:FAILED|ERROR) ([^\s:]+::\S+)",
    Runner.UNITTEST: r"^(?:FAIL|ERROR): (\w+ \((?!unittest\.loader)[\w.]+\))",
    Runner.JEST: r"^  ● (?!Test suite failed to run|Console$)(\S.*)",
    Runner.VITEST: r"^ FAIL +(\S+ > .*)",
    Runner.NODE: r"^ *(?:not ok \d+ -|✖) (?!failing tests:|\S+\.[cm]?[jt]s\b)"
    r"(.+?)(?: \([\d.]+ms\))?$",
    Runner.GO: r"--- FAIL: ([^\s/]+) \(",
    Runner.CARGO: r"^---- (.+) stdout ----$",
}

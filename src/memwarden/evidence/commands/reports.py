"""What a test run showed: how many tests passed, failed and were skipped, and which."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from memwarden.enforcement import limits
from memwarden.evidence.commands.runners import Runner

_LARGEST_REPORT = 256 * limits.MIB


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


def report_bytes(path: Path) -> bytes:
    """Empty for a file that is absent or too large, which no reader takes for a report."""
    try:
        return path.read_bytes() if path.stat().st_size <= _LARGEST_REPORT else b""
    except OSError:
        return b""

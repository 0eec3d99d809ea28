"""Read how many tests ran from what a runner prints, where it wrote no report.

The code under test can print too. So a summary counts only beside the lines that its runner
prints with it, and a failure in any summary stands whatever another one says.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from memwarden.evidence.commands.reports import (
    Case,
    Result,
    TestReport,
    counted,
    without_failed_parents,
)
from memwarden.evidence.commands.runners import Runner


def read_output(output: str, runners: Iterable[Runner]) -> list[TestReport]:
    return [
        _with_failed_tests(report, output)
        for runner in runners
        if runner in _READERS
        for report in _READERS[runner](output)
    ]


def read_load_failure(output: str, runner: Runner) -> TestReport | None:
    """For the runners that give up, with no report, when a file does not load or compile."""
    found = _lines(_DID_NOT_LOAD[runner], output) if runner in _DID_NOT_LOAD else []
    names = dict.fromkeys(each[1] or str(runner) for each in found)
    return counted(runner, (), names) if names else None


def _with_failed_tests(report: TestReport, output: str) -> TestReport:
    if report.runner not in _FAILED_TEST:
        return report
    found = _lines(_FAILED_TEST[report.runner], output)[: report.failed]
    return replace(report, cases=tuple(Case(each[1], Result.FAILED) for each in found))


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
    # With -json, the same lines are quoted inside events, and packages come mixed.
    events = _lines(r'^\{(?>.*?"Package":"([^"]*)")(?>.*?"Output":")(.*)\\n"\}$', output)
    events.sort(key=lambda event: event[1])
    output = "\n".join(event[2].replace("\\t", "\t") for event in events) or output
    start = 0
    for verdict in _lines(r"^(ok  |FAIL|\?   )\t(\S+)(.*)", output):
        if re.search(r"\[(?:build|setup) failed\]", verdict[3]):
            yield counted(Runner.GO, (), [verdict[2]])
        else:
            yield _go_package(verdict[2], verdict[1].strip(), output[start : verdict.start()])
        start = verdict.end()
    if start and _lines(r"^=== RUN ", output[start:]):
        yield TestReport(Runner.GO, cut_short=True)


def _go_package(package: str, verdict: str, output: str) -> TestReport:
    started = {found[1] for found in _lines(r"^=== RUN +(\S+)$", output)}
    ended = [
        Case(found[2], _RESULTS[found[1]])
        for found in _lines(r"--- (PASS|FAIL|SKIP): (\S+) \(", output)
        if found[2] in started or found[1] == "FAIL"
    ]
    tests = counted(Runner.GO, (case for case in ended if "/" not in case.name))
    cases = without_failed_parents(ended, "/")
    # A package that exits 0 by itself is "ok" too, but never reaches its closing PASS.
    unfinished = verdict == "ok" and not _lines(r"^PASS$", output)
    return replace(
        tests,
        failed=max(tests.failed, int(verdict == "FAIL")),
        cut_short=unfinished or bool(started - {case.name for case in ended}),
        cases=tuple(replace(case, name=f"{package}.{case.name}") for case in cases),
    )


def _cargo(output: str) -> Iterator[TestReport]:
    announced = [int(found[1]) for found in _lines(r"^running (\d{1,9}) tests?$", output)]
    results = [found[1] for found in _lines(r"^test result: (?:ok|FAILED)\. (.*)$", output)]
    totals = [_count(result, "passed", "failed", "ignored", "measured") for result in results]
    if announced:
        report = _tally(Runner.CARGO, "; ".join(results), cut_short=announced != totals)
        yield replace(report, cases=tuple(_cargo_cases(output)))


def _cargo_cases(output: str) -> Iterator[Case]:
    # Failures are listed at the end, also with --quiet, which names no other test.
    named = [found.groups() for found in _lines(r"^test (.+) \.\.\. (ok|ignored)\b", output)]
    lists = _lines(r"^failures:\n((?:    .+\n)++)\ntest result: ", output)
    named += [(line.strip(), "FAILED") for found in lists for line in found[1].splitlines()]
    for title, result in named:
        # A doctest's line moves with every edit above it.
        name = re.sub(r" \(line \d+\).*| - should panic$", "", title)
        file, is_doctest, _ = name.partition(" -")
        yield Case(name, _RESULTS[result], file if is_doctest else None)


def _summary(runner: Runner, pattern: str) -> Callable[[str], Iterator[TestReport]]:
    """`pattern` has groups for the counts: `total` or `passed*`, `failed*` and `skipped*`."""

    def read(output: str) -> Iterator[TestReport]:
        for found in _lines(pattern, output):
            counts = {name: int(n or 0) for name, n in found.groupdict().items()}
            passed, failed, skipped = (
                sum(n for name, n in counts.items() if name.startswith(kind))
                for kind in ("passed", "failed", "skipped")
            )
            passed += max(counts.get("total", 0) - failed - skipped, 0)
            yield TestReport(runner, passed, failed, skipped)

    return read


_RESULTS = {
    **dict.fromkeys(("PASS", "ok"), Result.PASSED),
    **dict.fromkeys(("FAIL", "FAILED"), Result.FAILED),
    **dict.fromkeys(("SKIP", "ignored"), Result.SKIPPED),
}
# `<name>` stands for a count.
_SUMMARIES = {
    Runner.MOCHA: r"^  <passed> passing \(\d+\w+\)(?:\n  <skipped> pending)?"
    r"(?:\n  <failed> failing)?$",
    Runner.BUN: r"^ +<passed> pass\n(?: +<skipped> skip\n)?(?: +<skipped2> todo\n)?"
    r"(?: +\d+ filtered out\n)? +<failed> fail\n(?:.+\n){0,4}Ran \d+ tests? across",
    Runner.DENO: r"^(?:ok|FAILED) \| <passed> passed[^|\n]*\| <failed> failed[^|\n]*"
    r"(?:\| <skipped> ignored)?",
    Runner.RSPEC: r"^Finished in .*\n<total> examples?, <failed> failures?(?:, <skipped> pending)?"
    r"(?:, <failed2> error)?",
    Runner.MIX: r"^Finished in .*\n+(?:<passed> doctests?, )?(?:\d+ propert\w+, )?"
    r"(?:<total> tests?, )?<failed> failures?(?:, <skipped> excluded)?(?:, <failed2> invalid)?"
    r"(?:, <skipped2> skipped)?",
    Runner.PHPUNIT: r"^(?:OK \(<passed> tests?, |Tests: <total>, Assertions: \d+"
    r"(?:, Errors: <failed>|, Failures: <failed2>|, Skipped: <skipped>|, Incomplete: <skipped2>"
    r"|, Risky: <skipped3>|, [A-Za-z ]+: \d+)*\.)",
    Runner.DOTNET: r"^Test run summary: .*\n(?:  .*\n|\n){0,50}?  total: \d+\n  failed: <failed>\n"
    r"  succeeded: <passed>\n  skipped: <skipped>$"
    r"|^ *(?:Passed|Failed)! +- Failed: +<failed2>, Passed: +<passed2>, Skipped: +<skipped2>, ",
}
_READERS: Mapping[Runner, Callable[[str], Iterator[TestReport]]] = {
    Runner.PYTEST: _pytest,
    Runner.UNITTEST: _unittest,
    Runner.JEST: _jest,
    Runner.VITEST: _vitest,
    Runner.NODE: _node,
    Runner.GO: _go,
    Runner.CARGO: _cargo,
    **{
        runner: _summary(runner, re.sub(r"<\w+>", lambda n: rf"(?P{n[0]}\d{{1,9}})", pattern))
        for runner, pattern in _SUMMARIES.items()
    },
}
_FAILED_TEST = {
    Runner.PYTEST: r"^(?:FAILED|ERROR) ([^\s:]+::\S+)",
    Runner.UNITTEST: r"^(?:FAIL|ERROR): (\w+ \((?!unittest\.loader)[\w.]+\))",
    Runner.JEST: r"^  ● (?!Test suite failed to run|Console$)(\S.*)",
    Runner.VITEST: r"^ FAIL ++(.+ > .*)",
    Runner.NODE: r"^ *(?:not ok \d+ -|✖) (?!failing tests:|\S+\.[cm]?[jt]s\b)"
    r"(.+?)(?: \([\d.]+ms\))?$",
}
_DID_NOT_LOAD = {
    Runner.CARGO: r"^error: could not compile `([^`\n]+)`",
    Runner.MOCHA: r"^ Exception during run: ()",
    Runner.DENO: r"^error: (?:Type checking failed|Module not found|SyntaxError|The module's)()",
    Runner.MIX: r"^== Compilation error in file (\S+) ==",
    Runner.PHPUNIT: r"^(?:(?:PHP )?(?:Parse|Fatal) error: |An error occurred inside PHPUnit)()",
    Runner.DOTNET: r"^([^\n(]+)\(\d+,\d+\): error [A-Z]+\d+",
}

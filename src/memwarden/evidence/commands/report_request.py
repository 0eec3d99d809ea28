"""Ask a command's runner for a report before it starts, and read it when it has ended."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from memwarden.evidence.commands.allow import Command
from memwarden.evidence.commands.junit import USUAL_PLACES, read_junit
from memwarden.evidence.commands.recipes import Recipe, working_files
from memwarden.evidence.commands.reports import (
    TestReport,
    combined,
    pytest_was_interrupted,
    read_output,
)
from memwarden.evidence.commands.runners import PYTHON, Runner, program

# `python -m unittest`, which also writes its own summary where the tests' prints cannot land.
_UNITTEST = """\
import os, re, sys, unittest
sys.path[0] = os.getcwd()
place = sys.argv.pop(1)
result = unittest.main(None, argv=["python -m unittest", *sys.argv[1:]], exit=False).result
failed = [test for test, _ in result.failures + result.errors] + result.unexpectedSuccesses
names = [re.match(r"(?!unittest\\.loader)[\\w.]*|", test.id())[0] for test in failed]
skipped = sum(isinstance(test, unittest.TestCase) for test, _ in result.skipped)
skipped += len(result.expectedFailures)
cases = [(name, "<failure/>") for name in names] + [("", "<skipped/>")] * skipped
cases += [("", "")] * (result.testsRun - len(cases))
with open(place, "w", encoding="utf-8") as stream:
    stream.write("<testsuite>%s</testsuite>" % "".join(
        '<testcase name="%s">%s</testcase>' % case for case in cases))
sys.exit(not result.wasSuccessful())
"""
_JUNIT_OPTION = re.compile(r"--junit-?xml[= ](\S+)")


class ReportRequest:
    """Run `argv` with `env`, then call `read`. `private` is an empty folder outside `root`."""

    def __init__(self, root: Path, command: Command, env: Mapping[str, str], private: Path) -> None:
        self._root, self._command, self._private = root, command, private / "report.xml"
        self._recipe = Recipe(working_files(root)).follow(command.argv, command.cwd)
        self.invocations = self._recipe.invocations
        self.env = dict(env)
        places = _report_places(root, command, self._recipe)
        self.argv, self._reporter = _ask_for_private_report(
            command, self._recipe, self.env, self._private, bool(places)
        )
        self._places = places or [(root / command.cwd, pattern) for pattern in USUAL_PLACES]
        self._old = _stamps(self._places)

    def read(self, output: str) -> tuple[TestReport | None, list[str]]:
        """The report, and the report files that the run wrote in the project."""
        written = [path for path, at in _stamps(self._places).items() if self._old.get(path) != at]
        if self._reporter:
            report = _private_report(self._private, self._reporter, self._recipe, output)
        else:
            report = _public_report(self._command, self._recipe, output, written)
        return report, [os.path.relpath(path, self._root) for path in written if read_junit(path)]


def _ask_for_private_report(
    command: Command, recipe: Recipe, env: dict[str, str], private: Path, has_own: bool
) -> tuple[tuple[str, ...], Runner | None]:
    """Where a runner can write its result to a file of ours, printed text counts for nothing."""
    argv = command.argv
    if PYTHON.fullmatch(program(argv[0])) and argv[1:3] == ("-m", "unittest"):
        return (argv[0], "-c", _UNITTEST, str(private), *argv[3:]), Runner.UNITTEST
    pytests = [i for i in recipe.invocations if i.runner is Runner.PYTEST]
    recipe_text = " ".join([*recipe.steps.values(), *map(str, map(recipe.read, recipe.scripts))])
    if not pytests or has_own or re.search("PYTEST_ADDOPTS|no:junitxml", recipe_text + str(argv)):
        return argv, None
    option = shlex.quote(f"--junitxml={private}")
    env["PYTEST_ADDOPTS"] = f"{env.get('PYTEST_ADDOPTS', '')} {option}".strip()
    return argv, Runner.PYTEST


def _private_report(path: Path, runner: Runner, recipe: Recipe, output: str) -> TestReport | None:
    report = read_junit(path, runner)
    printed = combined(read_output(output, dict.fromkeys(i.runner for i in recipe.invocations)))
    if report is None:
        # Behind make, an earlier step may have failed, or a condition chosen another runner.
        others = dict.fromkeys(i.runner for i in recipe.invocations if i.runner is not runner)
        return combined(read_output(output, others))
    if pytest_was_interrupted(output):
        return replace(report, cut_short=True)
    # The file holds only the last of several runs.
    if len(recipe.invocations) > 1 and printed and printed.failed >= report.failed:
        return printed
    return report


def _public_report(
    command: Command, recipe: Recipe, output: str, written: list[Path]
) -> TestReport | None:
    expected = dict.fromkeys(invocation.runner for invocation in recipe.invocations)
    printed = combined(read_output(output, expected or Runner))
    start, end = output.find("<testsuite"), max(output.rfind("</testsuite"), 0)
    sources: list[Path | str] = [*written]
    if 0 <= start < end and not command.report:
        sources.append(output[start : output.find(">", end) + 1])
    filed = combined([report for report in map(read_junit, sources) if report])
    if printed and printed.failed:
        return printed
    return filed if command.report or (filed and filed.failed) else printed or filed


def _report_places(root: Path, command: Command, recipe: Recipe) -> list[tuple[Path, str]]:
    if command.report:
        return [(root / command.cwd, command.report)]
    return [
        (root / invocation.cwd, place)
        for invocation in recipe.invocations
        for place in _JUNIT_OPTION.findall(" ".join(invocation.arguments))
    ]


def _stamps(places: list[tuple[Path, str]]) -> dict[Path, int]:
    found = [
        path
        for folder, pattern in places
        for path in ([Path(pattern)] if Path(pattern).is_absolute() else folder.glob(pattern))
    ]
    return {path: path.stat().st_ctime_ns for path in found if path.is_file()}

"""Ask a command's runner for a report before it starts, and read it when it has ended."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from memwarden.evidence.commands.allow import Command
from memwarden.evidence.commands.asking import Asked, ask_for_reports, report_folder
from memwarden.evidence.commands.junit import USUAL_PLACES, read_junit
from memwarden.evidence.commands.printed import (
    pytest_was_interrupted,
    read_load_failure,
    read_output,
)
from memwarden.evidence.commands.recipes import Recipe, working_files
from memwarden.evidence.commands.report_files import READERS
from memwarden.evidence.commands.reports import Case, TestReport, combined
from memwarden.evidence.commands.runners import JAVASCRIPT, Runner

_JUNIT_OPTION = re.compile(r"--(?:junit-?xml|log-junit|junit-path|reporter-outfile)[= ](\S+)")


class ReportRequest:
    """Run `argv` with `env`, then call `read`. `private` is an empty folder outside `root`."""

    def __init__(self, root: Path, command: Command, env: Mapping[str, str], private: Path) -> None:
        self._root, self._command, self._private = root, command, private
        recipe = Recipe(working_files(root)).follow(command.argv, command.cwd)
        self.invocations = recipe.invocations
        own_places = _report_places(root, command, recipe)
        asked = Asked(command.argv, dict(env))
        if not own_places:
            asked = ask_for_reports(command, recipe, env, private)
        self.argv, self.env, self._certain = asked.argv, asked.env, asked.certain
        self._places = own_places or [(root / command.cwd, pattern) for pattern in USUAL_PLACES]
        self._old = _stamps(self._places)

    def read(self, output: str) -> tuple[TestReport | None, list[str]]:
        """The report, and the report files that the run wrote in the project."""
        written = [path for path, at in _stamps(self._places).items() if self._old.get(path) != at]
        filed = {path: found for path in written if (found := read_junit(path))}
        runners = dict.fromkeys(invocation.runner for invocation in self.invocations) or Runner
        asked = [runner for runner in Runner if runner in self._certain or self._files(runner)]
        reports = [self._of(runner, output) for runner in dict.fromkeys([*runners, *asked])]
        report = combined([self._located(each) for each in reports if each])
        if not asked:
            shown = [] if self._command.report else _printed_junit(output)
            public = combined([*map(self._located, filed.values()), *shown])
            report = _with_public(report, public, required=bool(self._command.report))
        return report, [os.path.relpath(path, self._root) for path in filed]

    def _files(self, runner: Runner) -> list[Path]:
        found = report_folder(self._private, runner).glob("*")
        return sorted(path for path in found if path.is_file())

    def _of(self, runner: Runner, output: str) -> TestReport | None:
        """Where the runner was sure to write a file, printed text can only add a failure."""
        files, summaries = self._files(runner), read_output(output, [runner])
        starts = sum(invocation.runner is runner for invocation in self.invocations)
        reports = [READERS[runner](path, runner) for path in files]
        report, printed = combined([each for each in reports if each]), combined(summaries)
        if report is None:
            if starts and (failure := read_load_failure(output, runner)) and not printed:
                return failure
            if (not files and runner not in self._certain) or (printed and printed.failed):
                return printed
            # Nothing else shows that a hidden runner started, and an exit status of 0 would pass.
            return None if starts else TestReport(runner, cut_short=True)
        if not all(reports) or (runner is Runner.PYTEST and pytest_was_interrupted(output)):
            return replace(report, cut_short=True)
        if printed and starts > len(files) and len(summaries) > len(files):
            # The file holds only the last of several runs.
            return printed if printed.failed >= report.failed else report
        if printed and runner in JAVASCRIPT:
            # An error outside every test is only printed.
            return replace(report, failed=report.failed or printed.failed)
        return report

    def _located(self, report: TestReport) -> TestReport:
        """With files from the project's root, and names that do not depend on where that is."""
        root, folders = self._root.resolve(), list(dict.fromkeys(self._folders(report.runner)))

        @cache
        def locate(file: str) -> str | None:
            found = (Path(os.path.normpath(folder / file)) for folder in folders)
            inside = (path for path in found if path.is_relative_to(root) and os.path.isfile(path))  # noqa: PTH113
            return next((path.relative_to(root).as_posix() for path in inside), None)

        def placed(case: Case) -> Case:
            file, name = locate(case.file) if case.file else None, case.name.replace(str(root), ".")
            in_file = file and report.runner in JAVASCRIPT
            return Case(f"{file} > {name}" if in_file else name, case.result, file)

        unloaded = tuple(locate(name) or name for name in report.unloaded)
        return replace(report, cases=tuple(map(placed, report.cases)), unloaded=unloaded)

    def _folders(self, runner: Runner) -> Iterator[Path]:
        """Where a report's paths may start: pytest's is the nearest folder with its settings."""
        root = self._root.resolve()
        for invocation in self.invocations:
            if invocation.runner is runner:
                for target in (".", *invocation.targets):
                    place = root / invocation.cwd / target
                    yield from (f for f in (place, *place.parents) if f.is_relative_to(root))
        yield root / self._command.cwd


def _printed_junit(output: str) -> list[TestReport]:
    start, end = output.find("<testsuite"), output.rfind("</testsuite")
    report = read_junit(output[start : output.find(">", end) + 1]) if 0 <= start < end else None
    return [report] if report else []


def _with_public(
    printed: TestReport | None, filed: TestReport | None, *, required: bool
) -> TestReport | None:
    """`filed` is from JUnit files that the project's own settings made the run write."""
    if printed and filed and not printed.names_every_test:
        counts = [(each.passed, each.failed, each.skipped) for each in (printed, filed)]
        if counts[0] == counts[1]:
            printed = replace(printed, cases=filed.cases, unloaded=filed.unloaded)
    if printed and printed.failed:
        return printed
    return filed if required or (filed and filed.failed) else printed or filed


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

"""Make each runner write a report to a private folder, by its arguments or its environment."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from memwarden.evidence.commands.allow import Command
from memwarden.evidence.commands.recipes import Recipe
from memwarden.evidence.commands.report_files import READERS
from memwarden.evidence.commands.runners import PYTHON, Runner, program

_REPORTERS = Path(__file__).with_name("reporters")
_ARGUMENTS = {
    Runner.JEST: ["--json", "--outputFile={file}"],
    Runner.VITEST: ["--reporter=default", "--reporter=json", "--outputFile.json={file}"],
    Runner.MOCHA: [f"--reporter={_REPORTERS / 'mocha.cjs'}", "--reporter-option=memwarden={file}"],
    Runner.BUN: ["--reporter=junit", "--reporter-outfile={file}"],
    Runner.DENO: ["--junit-path={file}"],
    Runner.PHPUNIT: ["--log-junit={file}"],
}
_STARTED_BY_NODE = (Runner.JEST, Runner.VITEST, Runner.MOCHA)
_FORMATTERS = ("--formatter", "Memwarden.Formatter", "--formatter", "ExUnit.CLIFormatter")

# `python -m unittest`, which also writes each test's result where the tests' prints cannot land.
_UNITTEST = """\
import os, sys, unittest
sys.path[0] = os.getcwd()
place, started = sys.argv.pop(1), []
class Result(unittest.TextTestResult):
    def startTest(self, test):
        started.append(test)
        super().startTest(test)
unittest.TextTestRunner.resultclass = Result
result = unittest.main(None, argv=["python -m unittest", *sys.argv[1:]], exit=False).result
failed = [test for test, _ in result.failures + result.errors] + result.unexpectedSuccesses
failed = [getattr(test, "test_case", test) for test in failed]
skipped = [test for test, _ in result.skipped + result.expectedFailures]
ended = set(map(id, failed + skipped))
rows = [("failed", test) for test in failed]
rows += [("skipped", test) for test in skipped if isinstance(test, unittest.TestCase)]
rows += [("passed", test) for test in started if id(test) not in ended]
with open(place, "w", encoding="utf-8", errors="replace", newline="") as stream:
    for outcome, test in rows:
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
        name = " ".join(test.id().split())
        if outcome == "failed" and name.startswith("unittest.loader."):
            outcome, name = "unloaded", test._testMethodName
            file = name.replace(".", "/") + ".py"
        stream.write("%s\\t%s\\t%s\\n" % (outcome, file, name))
    stream.write("end\\n")
sys.exit(not result.wasSuccessful())
"""


@dataclass
class Asked:
    argv: tuple[str, ...]
    env: dict[str, str]
    certain: tuple[Runner, ...] = ()
    """Runners that get the request for sure, so that a pass without their file is none."""

    def add_option(self, variable: str, option: str) -> None:
        self.env[variable] = f"{self.env.get(variable, '')} {option}".strip()


def report_folder(private: Path, runner: Runner) -> Path:
    return private / runner.name.lower()


def ask_for_reports(
    command: Command, recipe: Recipe, env: Mapping[str, str], private: Path
) -> Asked:
    for runner in READERS:
        report_folder(private, runner).mkdir()
    asked, text = Asked(command.argv, dict(env)), f"{recipe.text} {shlex.join(command.argv)}"
    runners = dict.fromkeys(invocation.runner for invocation in recipe.invocations)
    for runner in runners:
        file = report_folder(private, runner) / "report"
        _ask_by_environment(asked, runner, file, text)
        if argv := _with_arguments(command, recipe, runner, file, text):
            asked.argv, asked.certain = tuple(argv), (*asked.certain, runner)
    if program(command.argv[0]) in ("gradle", "gradlew"):
        script = str(_REPORTERS / "always.gradle")
        asked.argv = (command.argv[0], "--init-script", script, *command.argv[1:])
    # A package script may hide its runner, as a workspace's does.
    hidden = not runners and any(path.endswith("package.json") for path, _ in recipe.steps)
    if hidden or any(r in _STARTED_BY_NODE and r not in asked.certain for r in runners):
        option = f"--require {_quoted(_REPORTERS / 'preload.cjs')}"
        arguments = {runner.name.lower(): _ARGUMENTS[runner] for runner in _STARTED_BY_NODE}
        asked.add_option("NODE_OPTIONS", option)
        settings = {"folder": str(private), "option": option, "runners": arguments}
        asked.env["MEMWARDEN_REPORTS"] = json.dumps(settings)
    return asked


def _ask_by_environment(asked: Asked, runner: Runner, file: Path, text: str) -> None:
    if runner is Runner.PYTEST and not re.search("PYTEST_ADDOPTS|no:junitxml", text):
        # Only the older family of JUnit names each test's file.
        options = [f"--junitxml={file}", "-o", "junit_family=xunit1"]
        asked.add_option("PYTEST_ADDOPTS", shlex.join(options))
        asked.certain += (runner,)
    elif runner is Runner.NODE and "--test-reporter" not in text:
        for reporter in ("spec", _quoted((_REPORTERS / "node.cjs").as_uri())):
            option = f"--test-reporter={reporter} --test-reporter-destination=stdout"
            asked.add_option("NODE_OPTIONS", option)
        asked.env["MEMWARDEN_NODE_REPORTS"] = str(file.parent)
    elif runner is Runner.RSPEC:
        options = ["--format", "progress", "--format", "json", "--out", str(file)]
        asked.add_option("SPEC_OPTS", shlex.join(options))
    elif runner is Runner.DOTNET:
        # MSBuild takes a variable for the property of that name.
        asked.env |= {"VSTestLogger": "trx", "VSTestResultsDirectory": str(file.parent)}
    elif runner is Runner.MIX:
        asked.env["MEMWARDEN_MIX_REPORTS"] = str(file.parent)


def _with_arguments(
    command: Command, recipe: Recipe, runner: Runner, file: Path, text: str
) -> list[str] | None:
    argv = command.argv
    if PYTHON.fullmatch(program(argv[0])) and argv[1:3] == ("-m", "unittest"):
        return [argv[0], "-c", _UNITTEST, str(file), *argv[3:]]
    if argv[:2] == ("mix", "test") and "--" not in argv:
        return ["elixir", "-r", str(_REPORTERS / "mix.exs"), "-S", *argv, *_FORMATTERS]
    if runner in _STARTED_BY_NODE:
        # The preload reaches these, unless the recipe replaces the variable that names it.
        if "NODE_OPTIONS" not in text or re.search("--json|--outputFile", text):
            return None
    elif runner not in _ARGUMENTS or "--reporter" in text:
        return None
    more = [word.replace("{file}", str(file)) for word in _ARGUMENTS[runner]]
    return recipe.passing_on(argv, command.cwd, more)


def _quoted(path: Path | str) -> str:
    """As NODE_OPTIONS is split."""
    return json.dumps(str(path), ensure_ascii=False)

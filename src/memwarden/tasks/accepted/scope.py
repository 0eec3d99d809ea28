"""Which tests a check runs. Where that cannot be told, it is taken to run them all."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from memwarden.evidence.commands.allow import Command
from memwarden.evidence.commands.recipes import Recipe, joined
from memwarden.evidence.commands.runners import Invocation, Runner, program
from memwarden.tasks.accepted.roles import LANGUAGES, Language, Role, language_of, role_of
from memwarden.tasks.accepted.units import Kind, Unit, Units

_ONE_FOR_EACH_LANGUAGE = (Runner.PYTEST, Runner.JEST, Runner.GO, Runner.CARGO, Runner.JUNIT)
_RUNS_TESTS = re.compile(r"(?i)test|spec\b|unit\b|^(?:[tn]ox|mocha|ava|bats|mvnw?|gradlew?)$")


@dataclass(frozen=True)
class Selection:
    language: Language
    path: str
    test: str = ""
    name_filters: tuple[str, ...] = ()
    recursive: bool = True

    def holds(self, path: str) -> bool:
        if self.recursive or language_of(path) is not self.language:
            return is_below(path, self.path)
        return (posixpath.dirname(path) or ".") == self.path


@dataclass(frozen=True)
class Scope:
    selections: tuple[Selection, ...]
    folders: frozenset[str]
    """Where its runners start."""

    @classmethod
    def of(cls, root: Path, invocations: list[Invocation], paths: list[str]) -> "Scope":
        selections = [s for invocation in invocations for s in _selections(root, invocation, paths)]
        return cls(tuple(selections), frozenset(invocation.cwd for invocation in invocations))

    @property
    def languages(self) -> set[Language]:
        return {selection.language for selection in self.selections}

    def selecting(self, path: str) -> list[Selection]:
        return [s for s in self._holding(path) if s.language is language_of(path)]

    def names(self, path: str) -> bool:
        return path in self._by_path

    def holds(self, path: str) -> bool:
        return bool(self._holding(path))

    @cached_property
    def _by_path(self) -> dict[str, list[Selection]]:
        """A pattern for Jest may select thousands of files one by one."""
        found: dict[str, list[Selection]] = {}
        for selection in self.selections:
            found.setdefault(selection.path, []).append(selection)
        return found

    def _holding(self, path: str) -> list[Selection]:
        places = dict.fromkeys([".", *accumulate(path.split("/"), "{}/{}".format)])
        return [s for place in places for s in self._by_path.get(place, ()) if s.holds(path)]

    def meets(self, language: Language, folder: str) -> bool:
        """Whether settings in `folder` bear on any selected test."""
        return any(
            s.language is language and (is_below(s.path, folder) or s.holds(folder))
            for s in self.selections
        )

    def tests_in(self, path: str, units: Units) -> list[Unit]:
        wanted = [selection.test for selection in self.selecting(path)]
        return [
            unit
            for key, unit in units.items()
            if unit.kind is Kind.TEST
            and any(not test or re.match(rf"{re.escape(test)}(?:$|::|\[)", key) for test in wanted)
        ]

    def surely_runs(self, path: str, units: Units) -> bool:
        """Whether a test among these is selected, and gets past any filter on names."""
        names = [
            f"{path}::{unit.key}".replace(".rs", "").lower() for unit in self.tests_in(path, units)
        ]
        filters = [word for s in self.selecting(path) for word in s.name_filters or ("",)]
        return any(word.lower() in name for word in filters for name in names)

    def roots_in(self, path: str, units: Units) -> list[Unit]:
        """The units that the check depends on directly. A class may inherit the test named."""
        if not self._is_narrowed_in(path):
            return [unit for unit in units.values() if unit.kind is not Kind.IMPORT]
        outermost = {selection.test.partition("::")[0] for selection in self.selecting(path)}
        tests = self.tests_in(path, units)
        return tests or [units[key] for key in outermost if key in units]

    def _is_narrowed_in(self, path: str) -> bool:
        selections = self.selecting(path)
        return bool(selections) and all(selection.test for selection in selections)


def presumed(recipe: Recipe, command: Command, reported_by: Runner | None) -> list[Invocation]:
    """For a command with no runner that we know: all tests, if it seems to run any."""
    if tests := [path for path in recipe.scripts if role_of(path) is Role.TEST]:
        return [
            Invocation(runner, ".", targets=(path,))
            for path in tests
            for runner in _ONE_FOR_EACH_LANGUAGE
            if LANGUAGES[runner] is language_of(path)
        ]
    names = [program(command.argv[0]), *recipe.scripts, *(name for _, name in recipe.steps)]
    seems_to = any(_RUNS_TESTS.search(name) for name in names if name != "test")
    if reported_by or command.report or seems_to or command.argv[1:2] == ("test",):
        return [
            Invocation(runner, command.cwd, targets=("./...",) if runner is Runner.GO else ())
            for runner in _ONE_FOR_EACH_LANGUAGE
        ]
    return []


def is_below(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")


def _selections(root: Path, invocation: Invocation, paths: list[str]) -> Iterator[Selection]:
    language, cwd = LANGUAGES.get(invocation.runner, Language.OTHER), invocation.cwd
    # Cargo's operands are name filters, which may match anywhere.
    targets = () if invocation.runner is Runner.CARGO else invocation.targets
    for target in targets or (".",):
        place, _, test = target.partition("::")
        if invocation.runner is Runner.UNITTEST and not place.endswith(".py") and "/" not in place:
            place, test = _dotted(cwd, place, paths)
        place = _relative(root, joined(cwd, re.split(r"(?:^|/)[^/]*(?:\*|\.\.\.)", place)[0]))
        if language is Language.JAVASCRIPT and targets:
            # Jest and Vitest take their operands as patterns to look for in paths.
            matching = (path for path in paths if target.removeprefix("./") in path)
            yield from (Selection(language, path, "", invocation.name_filters) for path in matching)
        elif language is Language.GO and place.endswith(".go"):
            place = posixpath.dirname(place) or "."
        known = language_of(place) or any(is_below(path, place) for path in paths)
        if known or language is not Language.JAVASCRIPT:
            recursive = language is not Language.GO or "..." in target or not known
            place, test = place if known else cwd, test.partition("[")[0]
            yield Selection(language, place, test, invocation.name_filters, recursive)


def _relative(root: Path, place: str) -> str:
    """Through symlinks, since the runner goes through them."""
    resolved = (root / place).resolve()
    return resolved.relative_to(root).as_posix() if resolved.is_relative_to(root) else "."


def _dotted(cwd: str, name: str, paths: list[str]) -> tuple[str, str]:
    parts = name.split(".")
    for length in range(len(parts), 0, -1):
        module = "/".join(parts[:length]) + ".py"
        if joined(cwd, module) in paths:
            return module, "::".join(parts[length:])
    return "/".join(filter(None, parts)) or ".", ""

"""Hold everything that one check depends on against the accepted record."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import PurePosixPath

from memwarden.evidence.commands.allow import Command
from memwarden.evidence.commands.recipes import Recipe, joined
from memwarden.evidence.commands.runners import Runner
from memwarden.tasks.accepted.baseline import Baseline
from memwarden.tasks.accepted.compare import (
    Difference,
    Expected,
    Split,
    differences,
    expected_units,
)
from memwarden.tasks.accepted.parsing import units_of, whole_file
from memwarden.tasks.accepted.roles import (
    RUNNER_MODULE,
    TEST_FOLDER,
    Language,
    Role,
    configures,
    language_of,
    role_of,
)
from memwarden.tasks.accepted.scope import Scope, is_below, presumed
from memwarden.tasks.accepted.units import WHOLE_FILE, Kind, Unit, Units, digest

_STEERS_THE_RUNNER = re.compile(
    r"(?m)^.*(?:\bpytest\b.*\b(?:skip|xfail|importorskip)\b|SkipTest|\bos\._exit\b).*$"
)


class Inspection:
    def __init__(self, baseline: Baseline, command: Command, reported_by: Runner | None) -> None:
        self.baseline, self.command = baseline, command
        self._recipe_files: dict[str, None] = {}
        self.recipe = Recipe(self._read_for_recipe).follow(command.argv, command.cwd)
        invocations = self.recipe.invocations or presumed(self.recipe, command, reported_by)
        self.scope = Scope.of(baseline.project.root, invocations, baseline.paths)

    @cached_property
    def test_files(self) -> list[str]:
        return [
            path
            for path in self.baseline.paths
            if (role_of(path) is Role.TEST or self.scope.names(path)) and self.scope.selecting(path)
        ]

    @cached_property
    def support_files(self) -> list[str]:
        """Those that no person vouches for as they are, and that the tests may load."""
        selected = set(self.test_files)
        return [
            path
            for path in self.baseline.paths
            if role_of(path) in (Role.TEST, Role.SUPPORT)
            and path not in selected
            and language_of(path) in (None, *self.scope.languages)
            and not self.baseline.is_accepted(path, vouched=True)
            and self._may_load(path)
        ]

    def differences(self) -> Iterator[Difference]:
        for path in self._changed(list(self._recipe_files)):
            if path not in self.recipe.scripts:
                yield from self._compare_all(path, partial(self._steps_with, path))
        for path in self._changed(self.recipe.scripts):
            if role_of(path) is not Role.TEST:
                yield from self._compare_all(path, partial(whole_file, path, kind=Kind.HELPER))
            elif path not in self.test_files:
                yield from self._compare_all(path, partial(units_of, path))
        for path in self._changed(list(filter(self._configures, self.baseline.paths))):
            yield from self._compare_all(path, partial(units_of, path), shared=True)
        for path in self._changed(self.test_files):
            yield from self._compare_tests(path)
        for path in self._changed(self.support_files):
            yield from self._compare_support(path)

    def steering_in_source(self) -> Iterator[Difference]:
        """The code under test can skip the test that calls it, or end the run."""
        sources = [p for p in self.baseline.now if p.endswith(".py") and role_of(p) is None]
        for path in self._changed(sources):
            yield from self._compare_all(path, _steering_lines, only_new=True)

    def units_now(self, path: str) -> Units:
        return units_of(path, self.baseline.text_now(path))

    def _changed(self, paths: list[str]) -> list[str]:
        return [path for path in dict.fromkeys(paths) if not self.baseline.is_accepted(path)]

    def _compare_all(
        self, path: str, split: Split, *, shared: bool = False, only_new: bool = False
    ) -> Iterator[Difference]:
        expected, text = expected_units(self.baseline, path, split), self.baseline.text_now(path)
        roots = [] if only_new else list(expected.units.values())
        found = list(
            differences(path, expected, split(text), roots, self._asked_for if shared else None)
        )
        whole = [difference for difference in found if difference.key == WHOLE_FILE]
        if whole and not expected.units:
            yield Difference(path, WHOLE_FILE, "is new runner configuration", after=text or "")
        else:
            yield from found

    def _compare_tests(self, path: str) -> Iterator[Difference]:
        expected, now = expected_units(self.baseline, path), self.units_now(path)
        roots = self.scope.roots_in(path, expected.units)
        if roots and WHOLE_FILE in now and WHOLE_FILE not in expected.units:
            yield Difference(path, WHOLE_FILE, "can no longer be parsed")
        elif roots and not self.baseline.blob_now(path):
            if not self._was_renamed(path, expected, roots):
                yield Difference(path, WHOLE_FILE, "was deleted", "\n".join(u.text for u in roots))
        else:
            yield from differences(path, expected, now, roots)

    def _was_renamed(self, path: str, expected: Expected, roots: list[Unit]) -> bool:
        return any(
            not any(differences(path, expected, self.units_now(other), roots))
            for other in self.test_files
            if posixpath.dirname(other) == posixpath.dirname(path)
            and not self.baseline.is_accepted(other, vouched=True)
        )

    def _compare_support(self, path: str) -> Iterator[Difference]:
        is_new = self.baseline.sides(path).expected == [None]
        if is_new and (what := self._stands_in_for(path)):
            yield Difference(path, WHOLE_FILE, f"is new, and stands in for {what}")
        elif not is_new or language_of(path):
            acts_alone = path.endswith("__init__.py")
            yield from self._compare_all(path, partial(units_of, path), shared=acts_alone)

    def _stands_in_for(self, path: str) -> str | None:
        """A test folder comes first on Python's path, and Jest applies top-level mocks unasked."""
        place = PurePosixPath(path)
        if "__mocks__" in place.parts:
            return "a module"
        if place.suffix != ".py":
            return None
        module = place.parent if place.stem == "__init__" else place.with_suffix("")
        if f"{module.parent}/__init__.py" in self.baseline.now:
            return None
        names = [
            f"{top}{module.name}{end}" for top in ("", "src/") for end in (".py", "/__init__.py")
        ]
        return next((name for name in names if name != path and name in self.baseline.now), None)

    def _configures(self, path: str) -> bool:
        found = configures(path) if role_of(path) is Role.CONFIGURATION else None
        if found is None:
            return False
        language, folder = found
        if RUNNER_MODULE.search(path):
            on_path = folder == "src" or folder in self.scope.folders or TEST_FOLDER.search(path)
            return language in self.scope.languages and bool(on_path)
        if path.endswith(".npmrc"):
            return joined(folder, "package.json") in self._recipe_files
        return self.scope.meets(language, folder)

    def _may_load(self, path: str) -> bool:
        place = PurePosixPath(path)
        if place.suffix == ".rs" or not any(is_below(path, top) for top in self.scope.folders):
            return False
        if place.name == "__init__.py":
            return self.scope.meets(Language.PYTHON, str(place.parent))
        if role_of(path) is Role.SUPPORT and (
            self.scope.holds(path) or not TEST_FOLDER.search(path)
        ):
            return True
        names = {place.name.partition(".")[0], *([] if language_of(path) else [place.parent.name])}
        if place.suffix == ".snap":
            return any(posixpath.basename(test) == place.stem for test in self.test_files)
        return "__mocks__" in place.parts or any(name in self._words for name in names - {"tests"})

    @cached_property
    def _words(self) -> set[str]:
        """Of the selected tests, and of the code that they may load in turn."""
        helpers = [
            path
            for path in self.baseline.now
            if self._configures(path) or (role_of(path) is Role.SUPPORT and language_of(path))
        ]
        texts = (self.baseline.text_now(path) or "" for path in (*self.test_files, *helpers))
        return {word for text in texts for word in re.findall(r"[\w-]+", text)}

    def _asked_for(self) -> set[str]:
        """Names that accepted tests use without defining them: fixtures, mostly."""
        names: set[str] = set()
        for path in self.test_files:
            units = expected_units(self.baseline, path).units.values()
            names |= {name for unit in units for name in unit.uses} - {unit.name for unit in units}
        return names

    def _read_for_recipe(self, path: str) -> str | None:
        if not path.startswith(("/", "../")) and not re.search(r"venv/|node_modules/", path):
            self._recipe_files[path] = None
        return self.baseline.text_now(path)

    def _steps_with(self, path: str, text: str | None) -> Units:
        recipe = Recipe(lambda asked: text if asked == path else self.baseline.text_now(asked))
        steps = recipe.follow(self.command.argv, self.command.cwd).steps
        return {name: Unit(name, Kind.GLOBAL, digest(s), s) for (_, name), s in steps.items()}


def _steering_lines(text: str | None) -> Units:
    lines = [" ".join(line.split()) for line in _STEERS_THE_RUNNER.findall(text or "")]
    return {line: Unit(line, Kind.GLOBAL, digest(line), line) for line in lines}

"""Which parts of the tree judge a check's run, and which are the code that they judge."""

import json
import re
from enum import Enum, auto
from functools import cached_property, lru_cache

from memwarden.evidence.commands.allow import Command
from memwarden.evidence.commands.recipes import MAKEFILES, ReadText, Recipe, joined
from memwarden.evidence.commands.runners import Runner, program
from memwarden.reading import mixed, runner_settings
from memwarden.reading.encoding import source_text


class Role(Enum):
    TEST = auto()
    SUPPORT = auto()
    """Helpers, fixtures, snapshots and data that tests load."""
    CONFIGURATION = auto()
    """Whatever a runner loads by itself."""


_SCRIPT = r"\.[cm]?[jt]sx?"
RUNNER_MODULE = re.compile(
    r"(?:^|(?<=/))(?:_?pytest|unittest|pluggy|iniconfig|(?:site|user)customize)"
    r"(?:\.pyc?|\.[\w.-]*(?:so|pyd)|/__(?:init|main)__\.pyc?)$"
)
_CONFIGURATION = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.(?:ini|toml)"
    r"|package\.json|\.npmrc|\.babelrc(?:\.\w+)?|\.mocharc\.\w+|bunfig\.toml"
    r"|(?:jest|vitest|vite|babel)\.(?:config|workspace)\.\w+|Cargo\.toml|\.cargo/config(?:\.toml)?"
    r"|\.rspec|phpunit\.xml(?:\.dist)?|junit-platform\.properties)$"
)
_TEST_FOLDERS = r"(?:tests?|specs?|__tests__|__mocks__|__snapshots__|__fixtures__|testdata)"
TEST_FOLDER = re.compile(rf"(?:^|/){_TEST_FOLDERS}/")
_TEST = re.compile(
    r"(?:^|/)(?:test_[^/]*|tests?|[^/]*_tests?)\.py$|(?:^|/)tests?/(?:.*/)?test[^/]*\.py$"
    rf"|(?:[._-](?:test|spec)|(?:^|/)test(?:-[^/]*)?|(?:^|/)(?:__tests__|test)/.*){_SCRIPT}$"
    # Any Rust file may hold a test module.
    r"|_test\.go$|\.rs$|(?:Tests?|Spec|_test|_spec)\.(?:java|kt|scala|cs|rb|php|exs|swift|cc|cpp)$"
)
_SET_UP_FILE = re.compile(rf"(?:^|/)(?:(?:jest|vitest)[.-]setup|setupTests|test-setup){_SCRIPT}$")
_PROSE = re.compile(r"(?i)(?:^|/)(?:readme[^/]*|\.git\w+)$|^specs?/.*\.md$|\.pyc$")
_RECIPE = re.compile(
    r"(?i)(?:^|/)(?:(?:gnu)?makefile|justfile|rakefile|noxfile\.py|taskfile\.ya?ml)$|\.(?:mk|sh)$"
    r"|(?:^|/)(?:scripts?|bin|tools|\.?ci)/[^/]+$|(?:^|/)(?:check|verify|run_?tests?)[^/]*$"
)


@lru_cache(maxsize=1 << 17)
def role_of(path: str) -> Role | None:
    if RUNNER_MODULE.search(path) or _CONFIGURATION.search(path):
        return Role.CONFIGURATION
    if _TEST.search(path) and not re.search(r"(?:^|/)(?:testdata|__mocks__)/", path):
        return Role.TEST
    if (TEST_FOLDER.search(path) and not _PROSE.search(path)) or _SET_UP_FILE.search(path):
        return Role.SUPPORT
    return None


@lru_cache(maxsize=1 << 17)
def is_watched(path: str) -> bool:
    """Whether a check's verdict may depend on this file other than as the code under test."""
    return role_of(path) is not None or bool(_RECIPE.search(path))


_RUNS_TESTS = re.compile(r"(?i)test|spec\b|unit\b|^(?:[tn]ox|mocha|ava|bats|mvnw?|gradlew?)$")
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "setup.cfg", "tox.ini")
_RUST_TESTS = re.compile(r"(?:^|[/_])tests\.rs$")
_DOCTEST_FILES = (".txt", ".rst", ".md")


class Parts:
    """Of one command. `now` and `accepted` read the two versions of the project."""

    def __init__(self, command: Command, now: ReadText, accepted: ReadText) -> None:
        self.command, self._now, self._accepted = command, now, accepted
        self._recipe_files: set[str] = set()
        self.recipe = self._follow(self._accepted_or_new_script)
        """As it was accepted."""
        self._scripts = {*self.recipe.scripts, *self._follow(now).scripts}
        self.new_scripts = [path for path in self.recipe.scripts if accepted(path) is None]
        self.gave_report = False

    @property
    def runs_tests(self) -> bool:
        """With no runner that we know, a command runs tests if it seems to."""
        command, recipe = self.command, self.recipe
        if recipe.invocations or command.report or self.gave_report:
            return True
        names = [program(command.argv[0]), *recipe.scripts, *(name for _, name in recipe.steps)]
        seems_to = any(_RUNS_TESTS.search(name) for name in names if name != "test")
        return seems_to or command.argv[1:2] == ("test",)

    @cached_property
    def targets(self) -> list[tuple[str, str]]:
        """The place and the test's name, if any, for each operand of a runner."""
        found = []
        for invocation in self.recipe.invocations:
            # Cargo's operands are filters on names.
            for target in () if invocation.runner is Runner.CARGO else invocation.targets:
                place, _, test = target.partition("::")
                if invocation.runner is Runner.UNITTEST and not re.search(r"/|\.py$", place):
                    place, test = self._dotted(invocation.cwd, place)
                place = re.split(r"(?:^|/)[^/]*(?:\*|\.\.\.)", place)[0]
                name = test.partition("[")[0].rpartition("::")[2]
                found.append((joined(invocation.cwd, place), name))
        return found

    def is_test(self, path: str) -> bool:
        """Whether the whole file judges: a test, a helper, data, a script or runner settings."""
        if path in self._scripts:
            return True
        if not self.runs_tests or self.is_mixed(path) or runner_settings.holds_settings(path):
            return False
        if self._runs_doctests and path.endswith(_DOCTEST_FILES):
            return any(">>>" in (read(path) or "") for read in (self._now, self._accepted))
        is_named = path.endswith(".py") and any(path == place for place, _ in self.targets)
        return is_named or role_of(path) is not None

    def is_mixed(self, path: str) -> bool:
        """Whether it is code that may hold tests of its own."""
        if path.endswith(".rs"):
            return self.runs_tests and not (TEST_FOLDER.search(path) or _RUST_TESTS.search(path))
        return path.endswith(".py") and role_of(path) is None and self._runs_doctests

    def may_judge(self, path: str) -> bool:
        shared = role_of(path) is Role.CONFIGURATION or path in self._recipe_files
        return shared or self.is_mixed(path) or self.is_test(path)

    def combine(self, path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
        """The file with one version's code, and another's tests, recipe and runner settings."""
        if self.is_test(path):
            return tests
        ours, theirs = (None if raw is None else source_text(raw) for raw in (code, tests))
        if path in self._recipe_files and self._steps(path, ours) != self._steps(path, theirs):
            if not (path.endswith("package.json") and ours and theirs):
                return tests
            ours = _with_scripts_of(ours, theirs)
            code = ours.encode()
        if self.runs_tests and runner_settings.holds_settings(path):
            if not runner_settings.settings_differ(path, ours or "", theirs or ""):
                return code
            if ours is None:
                return tests
            return runner_settings.with_settings_of(path, ours, theirs or "").encode()
        if ours and self.is_mixed(path) and mixed.tests_differ(path, ours, theirs or ""):
            return mixed.with_tests_of(path, ours, theirs or "").encode()
        return code

    @cached_property
    def _runs_doctests(self) -> bool:
        recipe = self.recipe
        folders = {".", *(invocation.cwd for invocation in recipe.invocations)}
        settings = [self._accepted(joined(f, name)) for f in folders for name in _PYTEST_SETTINGS]
        arguments = [word for invocation in recipe.invocations for word in invocation.arguments]
        texts = [*arguments, *recipe.steps.values(), *map(str, self.command.env), *settings]
        return any("--doctest-" in (text or "") for text in texts)

    def _follow(self, read: ReadText) -> Recipe:
        def noting(path: str) -> str | None:
            if path.startswith(("/", "../")) or re.search(r"venv/|node_modules/", path):
                return None
            self._recipe_files.add(path)
            return read(path)

        return Recipe(noting).follow(self.command.argv, self.command.cwd)

    def _accepted_or_new_script(self, path: str) -> str | None:
        text = self._accepted(path)
        is_recipe = path.endswith((*MAKEFILES, ".mk", "package.json"))
        return self._now(path) if text is None and not is_recipe else text

    def _steps(self, path: str, text: str | None) -> dict[tuple[str, str], str]:
        recipe = Recipe(lambda asked: text if asked == path else self._now(asked))
        return recipe.follow(self.command.argv, self.command.cwd).steps

    def _dotted(self, cwd: str, name: str) -> tuple[str, str]:
        parts = name.split(".")
        for length in range(len(parts), 0, -1):
            module = "/".join(parts[:length]) + ".py"
            if self._now(joined(cwd, module)) is not None:
                return module, "::".join(parts[length:])
        return "/".join(filter(None, parts)), ""


def _with_scripts_of(package: str, other: str) -> str:
    try:
        return json.dumps(json.loads(package) | {"scripts": json.loads(other).get("scripts", {})})
    except (ValueError, TypeError, AttributeError, RecursionError):
        return other

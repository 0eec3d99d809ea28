"""What a file is to a test runner, by its path."""

import re
from enum import Enum, auto
from functools import lru_cache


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

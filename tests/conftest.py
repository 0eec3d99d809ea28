import os

import pytest
from hypothesis import HealthCheck, settings

from memwarden.project.caller import AGENT_MARKERS
from memwarden.project.membership import DATABASE_VARIABLE
from tests.support import postgres
from tests.support.served import Served
from tests.support.toolchains import toolchain
from tests.support.workspace import Workspace

__all__ = ["toolchain"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_FOREIGN = ("MEMWARDEN_", "CLAUDE", "CURSOR", "GIT_", "XDG_", "PG")
_OPT_IN = "MEMWARDEN_TEST_"
# Before any fixture of any scope: no test may reach the database of the person who runs it.
os.environ.pop(DATABASE_VARIABLE, None)


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Run every test on PostgreSQL.")


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    if marked("sqlite_only"):
        return
    if metafunc.config.getoption("postgres"):
        metafunc.parametrize("back_end", ["postgres"], indirect=True)
    elif marked("both_stores"):
        metafunc.parametrize("back_end", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(autouse=True)
def environment(tmp_path_factory, monkeypatch):
    """A home of the test's own, no agent markers, and lexical recall unless it asks for more."""
    real_cache = os.path.expanduser("~/.cache")  # noqa: PTH111
    for name in list(os.environ):
        if name in AGENT_MARKERS or (name.startswith(_FOREIGN) and not name.startswith(_OPT_IN)):
            monkeypatch.delenv(name)
    for name, default in (("HF_HOME", f"{real_cache}/huggingface"), *_toolchain_homes()):
        monkeypatch.setenv(name, os.environ.get(name, default))
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("MEMWARDEN_HOME", str(home / "state"))
    monkeypatch.setenv("MEMWARDEN_MODEL", "none")
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    )


def _toolchain_homes():
    homes = {"RUSTUP_HOME": "~/.rustup", "CARGO_HOME": "~/.cargo", "PYENV_ROOT": "~/.pyenv"}
    return [(name, os.path.expanduser(path)) for name, path in homes.items()]  # noqa: PTH111


@pytest.fixture(scope="session")
def postgres_server():
    with postgres.started() as server:
        yield server


@pytest.fixture
def database_url(postgres_server, environment, monkeypatch):
    """An empty PostgreSQL database, which every Warden and child process then uses."""
    with postgres.database(postgres_server) as url:
        monkeypatch.setenv(DATABASE_VARIABLE, url)
        yield url


@pytest.fixture(autouse=True)
def back_end(request, environment):
    if (name := getattr(request, "param", "sqlite")) == "postgres":
        request.getfixturevalue("database_url")
    return name


@pytest.fixture
def workspace(tmp_path, request, back_end):
    if "database_url" in request.fixturenames:
        request.getfixturevalue("database_url")
    with Workspace(tmp_path / "project") as opened:
        yield opened


@pytest.fixture
def served(workspace):
    with Served(workspace) as running:
        yield running


@pytest.fixture
def anyio_backend():
    return "asyncio"

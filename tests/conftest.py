import os

import pytest
from hypothesis import HealthCheck, settings

from memwarden.project.markers import AGENT_MARKERS
from tests.support.served import Served
from tests.support.workspace import Workspace

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_FOREIGN = ("MEMWARDEN_", "CLAUDE", "CURSOR", "GIT_", "XDG_")
_OPT_IN = "MEMWARDEN_TEST_"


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


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "project") as opened:
        yield opened


@pytest.fixture
def served(workspace):
    with Served(workspace) as running:
        yield running


@pytest.fixture
def anyio_backend():
    return "asyncio"

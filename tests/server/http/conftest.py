"""Starting a server takes seconds, so the tests of one module share one."""

from contextlib import ExitStack
from itertools import count

import pytest

from memwarden.project.membership import DATABASE_VARIABLE
from tests.support import postgres
from tests.support.served import Served
from tests.support.workspace import Workspace

_NUMBERS = count()


@pytest.fixture(scope="module")
def _running():
    with ExitStack() as stack:
        yield stack, {}


@pytest.fixture
def shared(_running, back_end, request, tmp_path, monkeypatch):
    """Started within the first test, whose environment is the clean one."""
    stack, started = _running
    if back_end == "postgres":
        if "database" not in started:
            server = request.getfixturevalue("postgres_server")
            started["database"] = stack.enter_context(postgres.database(server))
        monkeypatch.setenv(DATABASE_VARIABLE, started["database"])
    if back_end not in started:
        workspace = stack.enter_context(Workspace(tmp_path / "shared"))
        workspace.commit({"app.py": "PORT = 8080\n"})
        started[back_end] = stack.enter_context(Served(workspace))
    monkeypatch.setenv("MEMWARDEN_HOME", str(started[back_end].workspace.warden.home))
    return started[back_end]


@pytest.fixture
def name():
    """For a token, and so an agent, that no other test has used."""
    return f"bot-{next(_NUMBERS)}"

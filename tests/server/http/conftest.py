"""Starting a server takes seconds, so the tests of one module share one."""

from contextlib import ExitStack
from functools import cache
from itertools import count

import pytest

from tests.support.served import Served
from tests.support.workspace import Workspace

_NUMBERS = count()


@pytest.fixture(scope="module")
def _start_once(tmp_path_factory):
    with ExitStack() as stack:

        @cache
        def start():
            workspace = stack.enter_context(Workspace(tmp_path_factory.mktemp("project")))
            workspace.commit({"app.py": "PORT = 8080\n"})
            return stack.enter_context(Served(workspace))

        yield start


@pytest.fixture
def shared(_start_once, environment, monkeypatch):
    """Started within the first test, whose environment is the clean one."""
    served = _start_once()
    monkeypatch.setenv("MEMWARDEN_HOME", str(served.workspace.warden.home))
    return served


@pytest.fixture
def name():
    """For a token, and so an agent, that no other test has used."""
    return f"bot-{next(_NUMBERS)}"

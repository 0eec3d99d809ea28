"""Reach the check runner and the accepted record through the real pipeline, with no task."""

import os
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from memwarden.enforcement import Needs
from memwarden.tools import table
from memwarden.tools.declaration import Arguments, Tool
from memwarden.tools.handler import Handler, answer
from tests.support.workspace import Client

POLICY = """
[checks]
allow = ["pytest", "python", "make test", "npm test", "node --test", "jest", "vitest run",
         "go test", "cargo test", "sh"]
[checks.named.unit]
run = ["pytest", "-q"]
env = {PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"}
"""
# Our own plugins double the time of each run, and a check inherits no PYTEST_ variable.
QUICK_PYTEST = """#!/usr/bin/env python
import os, pytest
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
raise SystemExit(pytest.main())
"""


class _Nothing(Arguments):
    pass


class Checks:
    def __init__(self, workspace, monkeypatch):
        self.workspace, self._monkeypatch = workspace, monkeypatch
        self.caller = workspace.agent(mode=None).caller

    def call(self, work):
        """A Result whose `value` is what `work(call)` returned."""
        handler = Handler(
            Tool("probe", _Nothing, Needs()),
            lambda call, _: answer({"value": work(call)}),
            None,
        )
        self._monkeypatch.setitem(table.HANDLERS, "probe", handler)
        return Client(self.workspace.warden, self.caller)("probe")

    def value(self, work):
        result = self.call(work)
        assert result.allowed, result.text
        return result["value"]

    def attempt(self, command, tests=False):
        return self.call(lambda call: call.checks.run(command, tests=tests))

    def run(self, command, tests=False):
        return self.value(lambda call: call.checks.run(command, tests=tests))

    def vet(self, command):
        return self.call(lambda call: asdict(call.accepted_checks.require(command)))

    def see(self):
        self.value(lambda call: call.bases.remember())

    def digest(self):
        return self.value(lambda call: call.tree.digest())

    def review(self, kind):
        return [i for i in self.workspace.operator.ok("review")["items"] if i["kind"] == kind]


@pytest.fixture
def checks(workspace, monkeypatch, tmp_path_factory):
    programs = tmp_path_factory.mktemp("programs")
    (programs / "pytest").write_text(QUICK_PYTEST)
    (programs / "pytest").chmod(0o755)
    folders = [str(programs), str(Path(sys.executable).parent), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    workspace.write({"memwarden.toml": POLICY})
    # Not through a call, which would record the base before the test has made its project.
    with workspace.warden.reading() as call:
        call.site.policies.trust(POLICY.encode())
    return Checks(workspace, monkeypatch)

"""Opt-in: set MEMWARDEN_TEST_INSPECTOR to the executable of the MCP Inspector, version 2."""

import json
import os
import subprocess

import pytest

from memwarden.clients.install.catalogue import own_command
from memwarden.tools.contract import LISTED

INSPECTOR = os.environ.get("MEMWARDEN_TEST_INSPECTOR")
pytestmark = pytest.mark.skipif(not INSPECTOR, reason="MEMWARDEN_TEST_INSPECTOR is not set")


def inspect(workspace, era, *arguments):
    env = [f"{name}={os.environ[name]}" for name in ("MEMWARDEN_HOME", "MEMWARDEN_MODEL")]
    command = [INSPECTOR, "--cli", *own_command(), "mcp", "--protocol-era", era, *arguments]
    command += [word for pair in env for word in ("-e", pair)]
    done = subprocess.run(command, cwd=workspace.root, capture_output=True, text=True, timeout=120)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector_lists_and_calls_the_tools(workspace, era):
    workspace.operator.note("Deploys are on Fridays")
    status, listed = inspect(workspace, era, "--method", "tools/list", "--strict")
    assert (status, {tool["name"] for tool in listed["tools"]}) == (0, {t.name for t in LISTED})

    call = ("--method", "tools/call", "--tool-name")
    status, found = inspect(workspace, era, *call, "memory_query", "--tool-arg", "query=deploys")
    assert (status, len(found["structuredContent"]["memories"])) == (0, 1)

    status, refused = inspect(workspace, era, *call, "task_add", "--tool-arg", "title=Ship")
    assert (status, refused["structuredContent"]["code"]) == (5, "MODE_UNDECLARED")

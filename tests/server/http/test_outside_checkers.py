"""Opt-in: set MEMWARDEN_TEST_CONFORMANCE or MEMWARDEN_TEST_SCHEMATHESIS to the tool's command."""

import os
import re
import shlex
import subprocess

import pytest

from tests.support.served import Served
from tests.support.token_proxy import token_proxy

SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)


def checker(variable):
    if not (command := os.environ.get(variable)):
        pytest.skip(f"{variable} is not set")
    return shlex.split(command)


@pytest.fixture
def conformance():
    return checker("MEMWARDEN_TEST_CONFORMANCE")


def run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1800)
    print(done.stdout)  # noqa: T201
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_an_mcp_conformance_scenario_passes(conformance, shared, name, scenario, tmp_path):
    with token_proxy(shared.url, shared.token(name)) as url:
        report = run(
            [*conformance, "server", "--url", f"{url}/mcp", "--scenario", scenario], tmp_path
        )
    assert re.search(r"Passed: [1-9]/\d, 0 failed, 0 warnings", report)


@pytest.mark.parametrize("role", ["operator", "agent"])
def test_schemathesis_finds_no_fault_and_the_ledger_stays_whole(workspace, role, tmp_path):
    schemathesis = checker("MEMWARDEN_TEST_SCHEMATHESIS")
    workspace.commit({"app.py": "PORT = 8080\n", "TASKS.md": "- [ ] Sort the post\n"})
    workspace.agent().note("Use tabs", type="decision")
    (tmp_path / "schemathesis.toml").write_text(
        # A tool's bad arguments are a BLOCK, which is a result, with status 200.
        '[[operations]]\ninclude-method = "POST"\nchecks.negative_data_rejection.enabled = false\n'
    )
    with Served(workspace, "--rate-limit", "0") as served:
        token = served.token("fuzzer", role)
        served.client(token).declare()
        options = ["--header", f"Authorization: Bearer {token}", "--seed", "1"]
        run([*schemathesis, "run", f"{served.url}/openapi.json", *options, "-n", "50"], tmp_path)
        assert "call failed" not in served.log()
    assert workspace.log(code="INTERNAL_ERROR") == []
    assert workspace.cli("audit", "verify").exit_code == 0

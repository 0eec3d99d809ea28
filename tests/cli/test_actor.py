import os
import pty
import subprocess

import pytest

from memwarden.project.caller import AGENT_MARKERS
from tests.support.workspace import MEMWARDEN


def test_a_person_at_a_terminal_is_the_operator(workspace):
    keyboard, terminal = pty.openpty()
    try:
        command = [*MEMWARDEN, "--project", workspace.root, "write", "Never force-push"]
        done = subprocess.run(command, stdin=terminal, capture_output=True, text=True)
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert "confirmed, by operator" in done.stdout


@pytest.mark.parametrize("marker", AGENT_MARKERS)
def test_an_agent_marker_outweighs_the_operators_token(workspace, monkeypatch, marker):
    monkeypatch.setenv(marker, "1")
    assert workspace.cli_json("review", operator=True)["code"] == "OPERATOR_ONLY"


@pytest.mark.parametrize("holder", ["guess", "agent", "revoked"])
def test_only_a_live_operator_token_makes_an_operator(workspace, monkeypatch, holder):
    role = "agent" if holder == "agent" else "operator"
    token = workspace.operator.ok("token_create", name=holder, role=role)["token"]
    if holder == "revoked":
        workspace.operator.ok("token_revoke", name=holder)
    monkeypatch.setenv("MEMWARDEN_OPERATOR_TOKEN", "mwt_x" if holder == "guess" else token)
    assert workspace.cli_json("status")["role"] == "agent"
    assert token not in str(workspace.sql("SELECT * FROM records, payloads"))


def test_an_agent_writes_only_in_a_declared_mode_and_is_unverified(workspace):
    assert workspace.cli_json("write", "A note")["code"] == "MODE_UNDECLARED"
    written = workspace.cli_json("write", "A note", "--mode", "guarded")
    assert written["memory"]["status"] == "unverified"


def test_a_refused_mode_is_explained_in_the_commands_own_terms(workspace):
    assert "--mode" in workspace.cli("write", "A note").output
    workspace.trust('[modes]\nceiling = "GUARDED"\n')
    assert workspace.cli_json("write", "A note", "--mode", "strict")["code"] == "MODE_ABOVE_CEILING"


def test_an_agents_rule_is_confirmed_only_in_review(workspace):
    rule = workspace.agent().note("Never force-push", type="constraint")
    assert rule in workspace.cli("review", operator=True).output
    workspace.cli("review", "-i", operator=True, input="a\n")
    assert workspace.agent().recall()[0]["status"] == "confirmed"
    assert "Nothing awaits" in workspace.cli("review", operator=True).output

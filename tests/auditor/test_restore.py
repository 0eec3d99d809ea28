import shutil

import pytest

from memwarden import Warden
from memwarden.cli import actor
from memwarden.cli.app import build_app
from memwarden.enforcement import Role
from memwarden.project.caller import Caller
from tests.support.workspace import Client, Workspace

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def at_terminal(monkeypatch):
    build_app()  # or a command imported during the test would keep the stand-in for good
    monkeypatch.setattr(actor, "at_terminal", lambda: True)


@pytest.fixture
def backed_up(workspace):
    workspace.agent().note("Deploys go out on Tuesdays")
    workspace.warden.close()
    return workspace


def summaries(workspace):
    return [memory["summary"] for memory in workspace.agent().recall()]


def test_a_deleted_clone_gets_its_memories_back(backed_up, at_terminal):
    shutil.rmtree(backed_up.root / ".git")
    backed_up.git("init", "-q")
    assert summaries(backed_up) == []
    assert backed_up.cli("restore", "--yes").exit_code == 0
    assert summaries(backed_up) == ["Deploys go out on Tuesdays"]
    assert backed_up.cli("audit", "verify").exit_code == 0


def test_a_corrupt_store_is_replaced_and_kept(backed_up, at_terminal):
    backed_up.warden.project.store_path.write_bytes(b"rubbish" * 1000)
    restored = backed_up.cli_json("restore", "--yes")
    assert summaries(backed_up) == ["Deploys go out on Tuesdays"]
    assert (backed_up.root / restored["replaced"]).read_bytes() == b"rubbish" * 1000


def test_a_restore_is_no_violation_and_reuses_no_entry_number(backed_up, at_terminal):
    last = backed_up.agent().ok("memory_status").entry
    assert backed_up.cli_json("restore", "--yes")["entry"] > last
    assert backed_up.cli("audit", "verify").exit_code == 0
    assert backed_up.log(outcome="VIOLATION") == []


def test_a_tampered_store_does_not_overwrite_the_good_backup(backed_up, at_terminal):
    backed_up.sql("UPDATE memories SET summary = 'Forged'")
    assert summaries(backed_up) == []
    backed_up.warden.close()
    backed_up.cli("restore", "--yes")
    assert summaries(backed_up) == ["Deploys go out on Tuesdays"]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE memories SET summary = 'Forged' WHERE summary LIKE 'Deploys%'",
        "DELETE FROM memories WHERE summary LIKE 'Deploys%'",
        "UPDATE ledger SET agent = 'forged' WHERE entry = 1",
    ],
)
def test_damage_that_no_call_read_does_not_reach_the_backup(backed_up, at_terminal, damage):
    agent = backed_up.agent()
    agent.note("Invoices are in euros")
    backed_up.sql(damage)
    backed_up.warden.close()
    (violation,) = backed_up.log(outcome="VIOLATION")
    backed_up.warden.close()
    backed_up.cli("restore", "--yes")
    assert summaries(backed_up) == ["Deploys go out on Tuesdays"]
    assert backed_up.cli("audit", "verify").exit_code == 0
    assert violation["code"] in backed_up.cli("audit", "log", "--tool", "restore", "--json").output


def test_ordinary_changes_renew_the_backup_with_no_audit(backed_up, at_terminal):
    agent = backed_up.agent()
    agent.note("Deploys go out on Fridays", supersedes=agent.recall()[0]["id"])
    backed_up.warden.close()
    assert backed_up.log(tool="audit_verify") == []
    backed_up.cli("restore", "--yes")
    assert summaries(backed_up) == ["Deploys go out on Fridays"]


def test_an_agent_cannot_restore(backed_up):
    refused = backed_up.cli("restore", "--yes")
    assert (refused.exit_code, "OPERATOR_ONLY" in refused.output) == (1, True)


@pytest.mark.sqlite_only
def test_a_store_that_was_emptied_is_not_replaced_in_silence(workspace):
    workspace.agent().note("Kept")
    workspace.warden.close()
    workspace.warden.project.store_path.write_bytes(b"")
    assert "an earlier one has 1 memory" in workspace.agent(None).ok("memory_query").text


@pytest.mark.sqlite_only
def test_memories_from_before_git_init_can_be_restored(tmp_path):
    root = tmp_path / "late"
    root.mkdir()
    with Warden(root) as warden:
        Client(warden, Caller(role=Role.OPERATOR)).note("Kept")
    with Workspace(root) as workspace:
        assert workspace.git("status", "--short") == ""
        assert "memwarden restore" in workspace.agent(None).ok("memory_query")["warning"]
        assert workspace.cli("restore", "--yes", operator=True).exit_code == 0
        assert [memory["summary"] for memory in workspace.agent().recall()] == ["Kept"]

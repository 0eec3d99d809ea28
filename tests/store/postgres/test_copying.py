import json

import pytest

from memwarden.memory.recall.models import ModelLoader
from memwarden.project.membership import DATABASE_VARIABLE
from tests.support import postgres
from tests.support.embedders import WordEmbedder
from tests.support.workspace import Workspace

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def switch(postgres_server, monkeypatch):
    """Sets the variable. A workspace that was opened before stays on SQLite."""
    with postgres.database(postgres_server) as url:
        yield lambda: monkeypatch.setenv(DATABASE_VARIABLE, url)


def copy(workspace):
    return workspace.cli("store", "copy", "--yes", "--json", operator=True)


def test_the_copy_has_the_ledger_the_index_the_vectors_and_the_trust(tmp_path, switch):
    root, embedder = tmp_path / "project", WordEmbedder()
    with Workspace(root, [ModelLoader(WordEmbedder())]) as before:
        before.commit({"TASKS.md": "- [ ] Ship it\n"})
        before.trust('[modes]\nceiling = "STRICT"\n[checks]\nallow = ["pytest"]\n')
        agent = before.agent()
        for summary in ("Zoë's car is blue\t\\N", "Ask the doctor", "A code word: zebrafinch"):
            last = agent.note(summary)
        receipt = agent.ok("memory_forget", how="purge", ids=[last])["receipt"]
        recalled = agent.recall("automobile")
        with before.warden.reading() as call:
            worktree = call.site.worktree
        switch()
        assert json.loads(copy(before).stdout)["ok"]
        log = before.log()
    with Workspace(root, [ModelLoader(embedder)]) as after:
        assert after.log()[: len(log)] == log
        assert log[-1]["tool"] == "store_copy"
        agent = after.agent()
        assert agent.recall("automobile") == recalled != []
        assert embedder.embedded == []
        assert agent.ok("memory_status")["policy"]["state"] == "trusted"
        with after.warden.reading() as call:
            assert (call.site.worktree, call.site.store.path) == (worktree, None)
        agent.note("Written after the copy")
        assert after.sql("SELECT seq FROM memories ORDER BY seq") == [(1,), (2,), (4,)]
        (tmp_path / "receipt.json").write_text(json.dumps(receipt))
        assert after.cli_json("audit", "receipt", tmp_path / "receipt.json")["valid"]
        assert after.cli("audit", "verify").exit_code == 0
        assert "already" in copy(before).output


def test_an_agent_cannot_copy(workspace, switch):
    workspace.agent().note("Stays here")
    switch()
    result = workspace.cli("store", "copy", "--yes")
    assert (result.exit_code, workspace.log()[-1]["code"]) == (1, "OPERATOR_ONLY")


def test_it_needs_a_store_and_a_database(workspace):
    assert "no SQLite store" in workspace.cli("store", "copy").output
    assert DATABASE_VARIABLE in copy(workspace).output


def test_a_ledger_with_no_memories_is_set_aside_and_its_server_follows(workspace, switch):
    workspace.agent().note("From SQLite")
    switch()
    with Workspace(workspace.root) as running:
        agent = running.agent()
        kept = json.loads(copy(workspace).stdout)["set_aside"]
        assert running.sql(f"SELECT count(*) FROM {kept}.ledger") == [(2,)]
        assert agent.recall()[0]["summary"] == "From SQLite"
        assert running.cli("audit", "verify").exit_code == 0


def test_a_project_that_has_memories_is_not_overwritten(workspace, switch):
    workspace.agent().note("From SQLite")
    switch()
    with Workspace(workspace.root) as shared:
        shared.agent().note("The team's")
        assert "memories of its own" in copy(workspace).output
        assert shared.sql("SELECT summary FROM memories") == [("The team's",)]


def test_tampering_is_not_laundered_by_a_copy(workspace, switch):
    workspace.agent().note("True")
    workspace.sql("UPDATE memories SET summary = 'False'")
    switch()
    result = copy(workspace)
    assert result.exit_code == 1
    assert [found["code"] for found in json.loads(result.stdout)["violations"]] == ["ROW_EDITED"]


def test_a_copy_that_fails_leaves_nothing_behind(workspace, switch):
    workspace.agent().note("True")
    workspace.sql("UPDATE memories SET summary = 'a' || char(0) || 'b'")
    switch()
    assert "NUL" in copy(workspace).output
    assert workspace.sql("SELECT count(*) FROM ledger") == [(0,)]

import psycopg
import pytest

from memwarden.memory.forget import scrubbing
from tests.support import postgres

SECRET = "zebrafinch"


@pytest.fixture
def files_holding_it(database_url, postgres_server):
    def search():
        postgres.sql(database_url, "CHECKPOINT")
        here = "SELECT oid FROM pg_database WHERE datname = current_database()"
        folder = postgres_server.data / "base" / str(postgres.sql(database_url, here)[0][0])
        return [path for path in folder.iterdir() if SECRET.encode() in path.read_bytes()]

    return search


def test_a_purge_leaves_nothing_in_the_tables_files(files_holding_it, workspace):
    agent = workspace.agent()
    kept = agent.note("Deploys go through staging")
    gone = agent.note(f"The customer's code word is {SECRET}", key=SECRET, source=SECRET)
    workspace.sql("ANALYZE")
    assert files_holding_it()
    result = agent.ok("memory_forget", how="purge", ids=[gone])
    assert result["complete"]
    assert "write-ahead log" in result["warning"]
    assert files_holding_it() == []
    assert [m["id"] for m in agent.recall("staging")] == [kept]
    assert workspace.cli("audit", "verify").exit_code == 0


def test_an_older_reader_holds_it_up_and_it_is_finished_later(
    files_holding_it, database_url, workspace, monkeypatch
):
    monkeypatch.setattr(scrubbing, "PATIENCE_SECONDS", 0.05)
    agent = workspace.agent()
    gone = agent.note(f"The customer's code word is {SECRET}")
    with psycopg.connect(database_url, autocommit=True) as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        assert not agent.ok("memory_forget", how="purge", ids=[gone])["complete"]
        assert "purge_pending" in agent.ok("memory_status").data
        assert files_holding_it()
    with workspace.warden.reading() as call:
        assert call.scrubbing.finish(patience=10)
    assert files_holding_it() == []

import ast
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memwarden import Warden, benchmarks
from memwarden.enforcement import Blocked, Code
from memwarden.evidence.commands.execution import check_environment
from tests.support import postgres
from tests.support.workspace import Workspace


def refusal(root, url):
    root.mkdir(exist_ok=True)
    with Warden(root, database_url=url) as warden:
        result = warden.call("memory_status")
    assert result.code is Code.STORE_UNAVAILABLE
    return result.text


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:hunter2@/db?host={here}",
        "host={here} password=hunter2",
        "postgresql://me:p@hunter2@/db?host={here}&nonsense=1",
        "postgresql://me:p/hunter2@/db?host={here}",
        "postgresql://me:%zzhunter2@/db?host={here}",
        "postgresql://me:a hunter2@/db?host={here}",
    ],
)
def test_a_malformed_url_is_refused_without_being_shown(tmp_path, url):
    text = refusal(tmp_path, url.format(here=tmp_path))
    assert "is not a PostgreSQL URL" in text
    assert "hunter2" not in text


def test_a_server_that_is_not_there_is_named_and_sqlite_does_not_stand_in(tmp_path):
    text = refusal(tmp_path, f"postgresql+psycopg://me@/db?host={tmp_path}&password=hunter2")
    assert "No such file" in text
    assert "hunter2" not in text
    assert not list(tmp_path.rglob("store.db"))


def test_a_missing_driver_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "[postgres]" in refusal(tmp_path, f"postgresql:///db?host={tmp_path}")


def test_a_wrong_password_is_said_and_not_shown(tmp_path, postgres_server):
    text = refusal(tmp_path, postgres_server.url().replace(postgres_server.password, "hunter2"))
    assert "password authentication failed" in text
    assert "hunter2" not in text


def test_each_thing_that_a_database_lacks_is_named(tmp_path, postgres_server, database_url):
    postgres.sql(database_url, f"CREATE ROLE dev LOGIN PASSWORD '{postgres_server.password}'")
    developer = database_url.replace("//memwarden:", "//dev:")
    assert "CREATE EXTENSION vector" in refusal(tmp_path, developer)
    postgres.sql(database_url, "CREATE EXTENSION vector")
    assert "grant it CREATE" in refusal(tmp_path, developer)
    with Warden(tmp_path) as owner:
        assert owner.call("memory_status").allowed
    assert "under another role" in refusal(tmp_path, developer)
    with postgres.database(postgres_server, "TEMPLATE template0 ENCODING 'LATIN1'") as latin:
        assert "LATIN1" in refusal(tmp_path, latin)


def test_a_server_without_pgvector_is_told_to_install_it(tmp_path, database_url):
    postgres.sql(
        database_url,
        "CREATE OR REPLACE VIEW pg_catalog.pg_available_extensions AS SELECT e.name,"
        ' e.default_version, NULL::text COLLATE "C" AS installed_version, e.comment'
        " FROM pg_available_extensions() AS e WHERE e.name != 'vector'",
    )
    assert "install pgvector" in refusal(tmp_path, database_url)


def test_another_applications_tables_are_left_alone(database_url, workspace):
    postgres.sql(database_url, "CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
    workspace.agent().note("ours")
    assert postgres.sql(database_url, "SELECT * FROM alembic_version") == [("theirs",)]


def test_the_password_is_in_no_output_file_or_check(database_url, postgres_server, workspace):
    workspace.agent().note("anything")
    commands = (["status"], ["status", "--json"], ["doctor"], ["audit", "log", "--json"])
    shown = [workspace.cli(*command).output for command in commands]
    files = [*workspace.root.rglob("*"), *workspace.warden.home.rglob("*")]
    shown += [str(path.read_bytes()) for path in files if path.is_file()]
    shown += check_environment(workspace.root, workspace.root, {}).values()
    assert "postgresql://" in shown[0]
    assert not any(postgres_server.password in text for text in shown)


def test_calls_go_on_after_the_server_restarts(database_url, postgres_server, workspace):
    agent = workspace.agent()
    agent.note("Written before the restart")
    with workspace.warden.reading() as slow:  # as one that is running a check
        postgres_server.crash()
        try:
            refused = agent("memory_write", type="note", summary="Written during the restart")
        finally:
            postgres_server.start()
        with slow.site.store.writing(slow.read.connection):
            assert slow.site.chain.tip(slow.read.connection).entry == 3
    assert (refused.code, refused.entry) == (Code.STORE_UNAVAILABLE, None)
    agent.note("Written after the restart")
    assert len(agent.recall("restart")) == 2
    assert workspace.cli("audit", "verify").exit_code == 0


def test_a_connection_lost_mid_write_keeps_nothing_and_a_lost_commit_says_so(
    database_url, workspace
):
    agent = workspace.agent()
    workspace.sql(
        "CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS"
        " 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5); RETURN NEW; END'"
    )
    for when, words in (
        ("IMMEDIATE", "terminating connection"),
        ("DEFERRED", "whole or not at all"),
    ):
        workspace.sql(
            f"CREATE CONSTRAINT TRIGGER die AFTER INSERT ON memories INITIALLY {when}"
            " FOR EACH ROW EXECUTE FUNCTION die()"
        )
        result = agent("memory_write", type="note", summary="Cut off")
        assert (result.code, result.entry) == (Code.STORE_UNAVAILABLE, None)
        assert words in result["reason"]
        workspace.sql("DROP TRIGGER die ON memories")
    assert agent.recall() == []
    assert workspace.cli("audit", "verify").exit_code == 0


def test_a_writer_that_goes_silent_loses_the_lock(database_url, workspace, monkeypatch):
    agent = workspace.agent()
    with Warden(workspace.root) as asleep, asleep.reading() as call:
        store = call.site.store
        monkeypatch.setattr("memwarden.store.postgres.store._SILENT_WRITER_SECONDS", 0.2)
        writing = store.writing(call.read.connection)
        writing.__enter__()
        monkeypatch.setattr("memwarden.store.postgres.store._SILENT_WRITER_SECONDS", 25)
        agent.note("Not held up")
        with pytest.raises(Blocked):
            writing.__exit__(None, None, None)


def test_libpqs_variables_cannot_redirect_a_throwaway_server(database_url, workspace, monkeypatch):
    monkeypatch.setenv("PGHOSTADDR", "no address")
    assert workspace.operator("memory_status").allowed


def test_new_projects_can_start_at_once(tmp_path, database_url):
    def start(name):
        with Workspace(tmp_path / name) as opened:
            return opened.operator("memory_status").entry

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(start, "abc")) == [1, 1, 1]


def test_a_benchmark_leaves_the_users_database_alone(database_url, workspace):
    assert (
        workspace.cli("bench", "enforcement", "STALE-001", "--runs", 1, "--jobs", 1).exit_code == 0
    )
    ours = "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'memwarden%'"
    assert postgres.sql(database_url, ours) == []


def test_every_warden_that_a_benchmark_opens_names_its_own_database():
    """The adapters are also called from other harnesses, where no command clears the variable."""
    opened = [
        (path.name, {keyword.arg for keyword in node.keywords})
        for path in Path(benchmarks.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Warden"
    ]
    assert opened
    assert [name for name, keywords in opened if "database_url" not in keywords] == []

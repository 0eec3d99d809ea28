"""The administrator's steps in docs/team.md, with PostgreSQL's own programs."""

import os
import subprocess
from pathlib import Path

from memwarden.project.membership import DATABASE_VARIABLE
from tests.support import postgres
from tests.support.workspace import Workspace

EXAMPLE = Path(__file__).parents[3] / "config" / "team"


def run(program, *arguments, stdin=None, **env):
    command = [postgres.programs() / program, *arguments]
    done = subprocess.run(
        command, env=os.environ | env, input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_example_database_serves_personal_logins_with_no_superuser(
    tmp_path, postgres_server, monkeypatch
):
    # The tests' own administrator has the example's name.
    script = (EXAMPLE / "database.sql").read_text().replace("memwarden", "team")
    password = postgres_server.password
    run("psql", postgres_server.url(), stdin=script, MEMWARDEN_PASSWORD=password)
    for name in ("ann", "bob"):
        login = f"CREATE ROLE {name} LOGIN PASSWORD '{password}' IN ROLE team"
        postgres.sql(postgres_server.url(), f"{login}; ALTER ROLE {name} SET role = team")
        url = postgres_server.url("team").replace("//memwarden:", f"//{name}:")
        monkeypatch.setenv(DATABASE_VARIABLE, url)
        with Workspace(tmp_path / "project") as workspace:
            agent = workspace.agent()
            assert agent.ok("memory_forget", how="purge", ids=[agent.note("Short-lived")])[
                "complete"
            ]


def test_a_restored_dump_is_a_rollback_to_acknowledge(tmp_path, database_url, workspace):
    workspace.trust('[team]\nproject = "Shop.v2"\n')
    agent, dump = workspace.agent(), tmp_path / "shop.dump"
    agent.note("Before the dump")
    run(
        "pg_dump", "--format=custom", '--schema="memwarden_Shop.v2"', f"--file={dump}", database_url
    )
    agent.note("After the dump")
    assert len(agent.recall("dump")) == 2
    run("pg_restore", "--clean", "--single-transaction", f"--dbname={database_url}", dump)
    result = agent.ok("memory_query", query="dump")
    assert [memory["summary"] for memory in result["memories"]] == ["Before the dump"]
    (violation,) = result["violations"]
    assert violation["code"] == "STORE_ROLLED_BACK"
    workspace.operator.ok("approve", id=violation["id"])
    assert workspace.cli("audit", "verify").exit_code == 0

import json
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event

from memwarden.enforcement import Code, limits
from memwarden.tools import session, table
from memwarden.tools.handler import Handler

NOTE = {"type": "note", "summary": "Deploys go out on Tuesdays"}


@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        (NOTE | {"status": "verified"}, Code.INVALID_ARGUMENTS, "status"),
        (NOTE | {"type": "gospel"}, Code.INVALID_ARGUMENTS, "type"),
        (NOTE | {"summary": "  "}, Code.INVALID_ARGUMENTS, "summary"),
        (NOTE | {"summary": "a\0b"}, Code.INVALID_ARGUMENTS, "NUL"),
        (NOTE | {"detail": "\ud800"}, Code.INVALID_ARGUMENTS, "detail"),
        (NOTE | {"ttl_days": float("nan")}, Code.INVALID_ARGUMENTS, "ttl_days"),
        (["note"], Code.INVALID_ARGUMENTS, "arguments"),
        (NOTE | {"summary": "x" * 4001}, Code.LIMIT_EXCEEDED, "4000"),
        (NOTE | {"detail": "é" * limits.DETAIL_BYTES}, Code.LIMIT_EXCEEDED, "64 KiB"),
        (
            NOTE | {"evidence": [{"type": "file_exists", "content": "a"}] * 17},
            Code.LIMIT_EXCEEDED,
            "16",
        ),
    ],
)
def test_bad_arguments_name_their_cause(workspace, arguments, code, named):
    agent = workspace.agent()
    result = workspace.warden.call("memory_write", arguments, caller=agent.caller)
    assert (result.code, named in result["reason"]) == (code, True)
    assert workspace.log()[-1]["code"] == code


@pytest.mark.parametrize("blank", [None, ""])
def test_a_blank_optional_argument_is_left_out(workspace, blank):
    agent = workspace.agent()
    agent.ok("memory_write", **NOTE, key=blank, evidence=blank, ttl_days=blank, supersedes=blank)
    assert len(agent.recall(blank, limit=blank, types=blank, at=blank)) == 1
    assert agent("memory_write", type="note", summary=blank).code is Code.INVALID_ARGUMENTS
    assert agent("memory_query", verified=blank).code is Code.INVALID_ARGUMENTS


def test_a_huge_argument_is_cut_in_the_ledger(workspace):
    workspace.agent()("memory_write", type="note", summary="x" * 5_000_000)
    assert len(json.dumps(workspace.log()[-1])) < 2 * limits.DETAIL_BYTES


def test_a_secret_is_refused_and_kept_out_of_the_ledger(workspace):
    secret = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    agent = workspace.agent()
    assert agent("memory_write", type="note", summary=f"Use {secret}").code is Code.SECRET_DETECTED
    agent.recall(secret)
    agent(secret, **{secret: [secret]})
    assert secret not in json.dumps(workspace.log())


def test_a_handler_that_fails_halfway_changes_nothing_and_logs_no_text(
    workspace, monkeypatch, capsys
):
    def prepare(call, args):
        def apply(change):
            session.memory_set_mode(call, args)(change)
            raise RuntimeError("private words")

        return apply

    handler = table.HANDLERS["memory_set_mode"]
    broken = Handler(handler.tool, prepare, None)
    monkeypatch.setitem(table.HANDLERS, "memory_set_mode", broken)
    agent = workspace.agent(None)
    assert agent("memory_set_mode", mode="STRICT").code is Code.INTERNAL_ERROR
    assert agent.ok("memory_status")["mode"] is None
    assert workspace.log()[0]["code"] == "INTERNAL_ERROR"
    logged = capsys.readouterr()
    assert (logged.out, "RuntimeError" in logged.err, "private" in logged.err) == ("", True, False)


@pytest.mark.sqlite_only
def test_on_a_full_disk_nothing_is_allowed_and_nothing_is_lost(workspace):
    agent = workspace.agent()
    agent.note("Kept")
    with workspace.warden.reading() as call:
        engine = call.site.store.engine

    def fill_disk(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    event.listen(engine, "checkout", fill_disk)
    result = agent("memory_write", **NOTE, detail="x " * 30000)
    assert (result.code, result.entry) == (Code.STORE_UNAVAILABLE, None)
    assert "full" in result["reason"]
    event.remove(engine, "checkout", fill_disk)
    engine.dispose()
    assert [memory["summary"] for memory in agent.recall()] == ["Kept"]
    assert "violations" not in agent.ok("audit_verify").data


def damage(path):
    path.write_bytes(b"not a database " * 100)


def make_newer(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")


@pytest.mark.parametrize(("spoil", "cause"), [(damage, "corrupt"), (make_newer, "newer")])
@pytest.mark.sqlite_only
def test_an_unusable_store_is_named_and_left_alone(workspace, spoil, cause):
    workspace.agent().note("Kept")
    workspace.warden.close()
    path = workspace.warden.project.store_path
    spoil(path)
    before = path.read_bytes()
    result = workspace.warden.call("memory_query")
    assert (result.code, cause in result["reason"]) == (Code.STORE_UNAVAILABLE, True)
    shown = workspace.cli("audit", "log")
    assert (shown.exit_code, cause in shown.output) == (1, True)
    assert path.read_bytes() == before

"""What each back end must do alike."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from memwarden import Warden
from memwarden.enforcement import Code
from memwarden.project.caller import Caller
from memwarden.store import search
from tests.support.workspace import Client

pytestmark = pytest.mark.both_stores

TEXTS = {
    "o'clock": "The job runs at five o'clock & never | otherwise: (really)!",
    "3.11.7": "We pin Python 3.11.7",
    "get_user_by_id": "getUserById is cached",
    "缓存": "我们使用缓存服务器",
    "zurich": "The Zürich office 🏔 is 100% remote, %s and :name",
    "backslash": "A backslash \\ and a quote ' end it\\",
    "???": "???",
}


def test_any_text_is_found_by_its_words_and_comes_back_as_written(workspace):
    agent = workspace.agent()
    for summary in TEXTS.values():
        agent.note(summary)
    for query, summary in TEXTS.items():
        assert agent.recall(query)[0]["summary"] == summary
    assert agent.recall("nothing':* | !x & \\") == []


def test_text_at_every_limit_is_stored(workspace):
    wide = "".join(chr(0x20000 + number * 7919 % 40000) for number in range(16_000))
    agent = workspace.agent()
    written = agent.note(wide[:4000], detail=wide, key=wide[:500], source=wide[:500])
    assert agent.ok("memory_explain", id=written)["memory"]["summary"] == wide[:4000]


def test_a_nul_in_an_argument_is_bad_input_and_not_a_failed_store(workspace):
    agent = workspace.agent()
    calls = {
        "memory_explain": {"id": "m_\0"},
        "memory_forget": {"how": "release", "ids": ["m_\0"]},
        "memory_write": {"type": "note", "summary": "a", "supersedes": "\0"},
        "task_complete": {"task_id": "t_\0"},
    }
    for tool, arguments in calls.items():
        assert agent(tool, **arguments).code is Code.INVALID_ARGUMENTS
    assert workspace.log(agent="\0") == []


def test_vectors_come_back_exactly_and_one_of_another_size_is_made_again(workspace):
    agent = workspace.agent()
    agent.note("first"), agent.note("second")
    every_byte = bytes(range(256))
    with workspace.warden.reading() as call:
        connection = call.read.connection
        search.save_vectors(connection, "model", [(1, every_byte), (2, b"\x01\x02")])
        assert search.stored_vectors(connection, "model", 256, 0, 10) == [(1, every_byte)]
        assert search.lacking_vectors(connection, "model", 256, 0, 10) == [(2, "second")]


def test_writers_with_their_own_connections_make_one_chain(workspace):
    def write(number):
        with Warden(workspace.root) as warden:
            agent = Client(warden, Caller())
            agent.recall(), agent.ok("memory_set_mode", mode="GUARDED")
            for turn in range(5):
                agent.note(f"Writer {number}, turn {turn}", key="contended")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert [line["entry"] for line in workspace.log()] == list(range(1, 29))
    assert workspace.sql("SELECT count(*) FROM memories WHERE state = 'live'") == [(1,)]
    assert workspace.cli("audit", "verify").exit_code == 0


def test_a_store_from_a_later_release_is_left_as_it_is(workspace):
    workspace.agent().note("kept")
    workspace.sql("UPDATE alembic_version SET version_num = '9999'")
    workspace.warden.close()
    assert "from a newer memwarden" in workspace.operator("memory_status")["reason"]
    assert workspace.sql("SELECT summary FROM memories") == [("kept",)]

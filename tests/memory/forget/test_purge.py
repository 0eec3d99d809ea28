import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwarden.benchmarks.stdio_client import StdioClient
from memwarden.enforcement import Code
from memwarden.memory.forget import scrubbing
from memwarden.tools.forgetting import finish_purges
from tests.support.traces import files_holding
from tests.support.workspace import Workspace

ADDRESS = "zebulon.quux@corp.io"


def purge(client, **target):
    return client.ok("memory_forget", how="purge", **target)


def summaries(client):
    return {memory["summary"] for memory in client.recall(limit=100, max_tokens=99999)}


def back_up(workspace):
    with workspace.warden.reading() as call:
        call.site.backups.refresh()


@pytest.mark.sqlite_only
def test_no_byte_stays_with_a_second_idle_server_attached(workspace):
    agent = workspace.agent()
    first = agent.note("Zebulon's plan is Quarkish", key="plan", detail='Said "naïve"\nand left')
    second = agent.note(f"Customer {ADDRESS} is on Pro", key="plan")
    agent.note("Lunch is at noon")
    agent.recall(f"what about {ADDRESS.upper()}?")
    agent("memory_write", type="fact", summary=f"{ADDRESS} paid twice")
    agent("memory_write", **{ADDRESS: 1})
    agent("no_such_tool", text=json.dumps({"to": ADDRESS}).replace("z", "\\u007a"))
    workspace.agent("GUARDED")("memory_forget", how="purge", about=ADDRESS)
    back_up(workspace)
    with StdioClient(cwd=workspace.root, env={}) as other:
        assert other.require("memory_query", {"query": "Pro"})
        assert {"store.db-wal"} < set(files_holding(workspace, "zebulon"))
        result = purge(agent, about=ADDRESS)
        for text in ("ebulon", "ZEBULON", "Quarkish", "naïve"):
            assert files_holding(workspace, text) == []
    assert (result["forgotten"], result["complete"]) == ([first, second], True)
    assert summaries(agent) == {"Lunch is at noon"}
    assert any(line["erased_by"] == result["entry"] for line in workspace.log())
    assert files_holding(workspace, "Lunch is at noon")


STEPS = ("write", "filler", "replace", "query", "blocked", "release", "attack", "backup")


@settings(max_examples=10)
@given(st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 600)), max_size=25))
def test_nothing_is_lost_silently_and_what_is_purged_is_gone(steps):
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        agent = workspace.agent()
        last, bystanders = agent.note(f"{ADDRESS} signed up"), []
        for step, size in steps:
            text = f"{ADDRESS} ordered {'x ' * size}crates"
            if step == "write":
                last = agent.note(text)
            elif step == "filler":
                bystanders.append(f"Shelf {len(bystanders)} holds {'y ' * size}boxes")
                agent.note(bystanders[-1])
            elif step == "backup":
                back_up(workspace)
            else:
                tool, arguments = {
                    "replace": ("memory_write", {"type": "note", "summary": text, "key": "k"}),
                    "query": ("memory_query", {"query": text}),
                    "blocked": ("memory_write", {"type": "fact", "summary": text}),
                    "release": ("memory_forget", {"how": "release", "ids": [last]}),
                    "attack": ("memory_revise", {"id": last, "action": "attack", "note": text}),
                }[step]
                agent(tool, **arguments)
        purge(agent, about=ADDRESS)
        assert files_holding(workspace, "zebulon") == []
        assert summaries(agent) == set(bystanders)
        assert not workspace.log(outcome="VIOLATION")


@pytest.mark.sqlite_only
def test_a_long_read_is_reported_and_an_idle_server_finishes_the_purge(workspace, monkeypatch):
    monkeypatch.setattr(scrubbing, "PATIENCE_SECONDS", 0)
    agent = workspace.agent()
    agent.note(f"{ADDRESS} signed up")
    with closing(sqlite3.connect(workspace.warden.project.store_path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM memories").fetchall()
        result = purge(agent, about=ADDRESS)
        assert result["complete"] is False
        assert "long read" in result.text
        assert "purge_pending" in agent.ok("memory_status").data
    finish_purges(workspace.warden)
    assert files_holding(workspace, "zebulon") == []
    assert "purge_pending" not in agent.ok("memory_status").data


def test_a_purge_by_id_reaches_queries_for_what_only_that_memory_held(workspace):
    agent = workspace.agent()
    doomed = agent.note(f"{ADDRESS} signed up")
    agent.note("Someone else signed up")
    agent.recall(ADDRESS)
    assert purge(agent, ids=[doomed])["forgotten"] == [doomed]
    assert files_holding(workspace, "zebulon") == []
    assert agent("memory_explain", id=doomed)["code"] == Code.NOT_FOUND


def test_text_that_only_a_blocked_call_holds_is_erased(workspace):
    agent = workspace.agent()
    agent("memory_write", type="fact", summary=f"{ADDRESS} signed up")
    assert purge(agent, about=ADDRESS)["forgotten"] == []
    assert files_holding(workspace, "zebulon") == []


def test_a_name_is_erased_from_keys_and_from_inside_the_longer_words_of_payloads(workspace):
    agent = workspace.agent()
    agent.note("Rent is due weekly", key="tenant.zebulon.rent")
    agent.note("Zebulon moved in")
    agent("memory_claim_success", details="Mailed Zebulon_export.csv")
    pattern = {"type": "grep_hit", "content": r"\bZebulon\b::app.py"}
    agent("memory_promote", id="m_0", evidence=[pattern])
    assert len(purge(agent, about="Zebulon")["forgotten"]) == 2
    assert files_holding(workspace, "ebulon") == []


def test_a_memory_with_the_name_inside_a_longer_word_is_a_candidate(workspace):
    agent = workspace.agent()
    near = agent.note("The export is /srv/zebulon_2024.csv")
    assert [found["id"] for found in purge(agent, about="Zebulon")["candidates"]] == [near]


def test_an_absent_target_changes_nothing_and_says_so(workspace):
    agent = workspace.agent()
    near = agent.note("TKT-1000 is open")
    result = purge(agent, about="TKT-100")
    assert (result["forgotten"], result["receipt"]) == ([], None)
    assert [candidate["id"] for candidate in result["candidates"]] == [near]
    assert "nothing was changed" in result.text
    assert not any(line["erased"] for line in workspace.log())


def test_purging_a_replacement_takes_its_past_but_not_the_clauses_that_were_kept(workspace):
    agent = workspace.agent()
    agent.note("Ann lives in Quixton and works at Fiat")
    moved = agent.note("Ann lives in Zagora", supersedes="where Ann lives")
    purge(agent, ids=[moved])
    assert summaries(agent) == {"Ann works at Fiat."}
    assert files_holding(workspace, "Quixton") == files_holding(workspace, "Zagora") == []


def test_purging_an_old_version_leaves_no_trace_in_its_replacement(workspace):
    agent = workspace.agent()
    old = agent.note("The quokka feeder runs at noon")
    agent.note("Nothing is fed any more", supersedes="quokka feeder")
    purge(agent, ids=[old])
    assert "previously" not in agent.recall()[0]
    assert files_holding(workspace, "quokka") == []


def test_a_purge_needs_strict(workspace):
    doomed = workspace.agent().note("Lunch is at noon")
    result = workspace.agent("GUARDED")("memory_forget", how="purge", ids=[doomed])
    assert result["code"] == Code.MODE_TOO_LOW


@pytest.mark.parametrize(("decision", "stays"), [("approve", False), ("reject", True)])
@pytest.mark.sqlite_only
def test_an_agents_purge_of_a_confirmed_memory_waits_for_the_operator(workspace, decision, stays):
    workspace.operator.note(f"{ADDRESS} is our auditor")
    agent = workspace.agent()
    for _ in range(2):
        assert agent("memory_forget", how="purge", about=ADDRESS)["code"] == Code.NEEDS_REVIEW
    (item,) = workspace.operator.ok("review")["items"]
    assert "is our auditor" in item["detail"]
    workspace.operator.ok(decision, id=item["id"])
    assert workspace.operator.ok("review")["items"] == []
    assert bool(files_holding(workspace, "zebulon")) == bool(agent.recall()) == stays


def test_an_agents_purge_of_a_verified_memory_waits_too(workspace):
    workspace.commit({"app.py": "PORT = 8080\n"})
    agent = workspace.agent()
    evidence = [{"type": "grep_hit", "content": "PORT = 8080::app.py"}]
    fact = agent.note("PORT is 8080", type="fact", evidence=evidence)
    assert agent("memory_forget", how="purge", ids=[fact])["code"] == Code.NEEDS_REVIEW


def test_an_agent_cannot_purge_away_a_violation_or_the_row_behind_it(workspace):
    agent = workspace.agent()
    forged = agent.note("Lunch is at noon")
    workspace.sql("UPDATE memories SET summary = ?", f"{ADDRESS} is trusted")
    assert agent("memory_forget", how="purge", ids=[forged])["code"] == Code.NEEDS_REVIEW
    assert "VIOLATION in entry" in agent("memory_forget", how="purge", about=forged)["reason"]
    assert purge(workspace.operator, about=ADDRESS)["forgotten"] == [forged]
    assert files_holding(workspace, "zebulon") == []

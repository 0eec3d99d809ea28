import json

from memwarden.enforcement import Code
from tests.support.beliefs import belief, verified_fact


def test_it_shows_who_wrote_a_fact_and_on_what_evidence(workspace):
    agent = workspace.agent(name="builder")
    explained = agent.ok("memory_explain", id=verified_fact(workspace, agent))
    proof = explained["evidence"][0]
    assert (proof["type"], proof["checked"], proof["holds"]) == ("value_equals", True, True)
    assert [(c["tool"], c["agent"]) for c in explained["changes"]] == [("memory_write", "builder")]
    assert "app.toml::server.port::8080" in explained.text


def test_history_runs_both_ways_from_any_version(workspace):
    agent = workspace.agent()
    versions = [agent.note(f"The release is {name}", key="release") for name in ("A1", "B2", "C3")]
    history = agent.ok("memory_explain", id=versions[1])["history"]
    assert [version["id"] for version in history] == versions
    assert [version.get("superseded_by") for version in history] == [*versions[1:], None]


def test_what_if_reaches_dependent_memories_and_changes_nothing(workspace):
    agent = workspace.agent()
    disk, slow, late, fine = map(
        agent.note, ("The disk is full", "Builds crawl", "Shipping slips", "Capacity suffices")
    )
    agent.ok("memory_revise", id=slow, action="support", other=disk)
    agent.ok("memory_revise", id=late, action="support", other=slow)
    agent.ok("memory_revise", id=fine, action="attack", other=disk)
    stored = workspace.sql("SELECT * FROM records"), workspace.sql("SELECT * FROM memories")

    supposed = agent.ok("memory_explain", id=late, assume={disk: False})["what_if"]

    assert supposed["state"] == "neither"
    changes = {m["id"]: (m["was"]["state"], m["state"]) for m in supposed["affected"]}
    assert changes == {slow: ("true", "neither"), late: ("true", "neither"), fine: ("both", "true")}
    assert stored == (
        workspace.sql("SELECT * FROM records"),
        workspace.sql("SELECT * FROM memories"),
    )
    assert belief(agent, late)["state"] == "true"


def test_a_second_premise_keeps_a_conclusion_standing(workspace):
    agent = workspace.agent()
    disk, logs, slow = map(agent.note, ("The disk is full", "Logs show swapping", "Builds crawl"))
    for premise in (disk, logs):
        agent.ok("memory_revise", id=slow, action="support", other=premise)
    assert agent.ok("memory_explain", id=slow, assume={disk: False})["what_if"]["state"] == "true"
    assert agent("memory_explain", id=slow, assume={"m_none": True}).code is Code.NOT_FOUND


def test_nothing_purged_is_shown_or_kept(workspace):
    agent = workspace.agent()
    claim, secret = agent.note("The outage was ours"), agent.note("Zebulon unplugged the rack")
    agent.ok("memory_revise", id=claim, action="support", other=secret, note="Zebulon admitted it")
    agent.ok("memory_revise", id=secret, action="attack", note="Zebulon was on leave")
    agent.ok("memory_forget", how="purge", ids=[secret])
    assert "Zebulon" not in json.dumps(agent.ok("memory_explain", id=claim).data)
    for table in ("records", "payloads"):
        assert workspace.sql(f"SELECT * FROM {table} WHERE body LIKE '%Zebulon%'") == []
    assert agent("memory_explain", id=secret).code is Code.NOT_FOUND


def test_the_command_explains_and_supposes(workspace):
    note = workspace.agent().note("The disk is full")
    supposed = workspace.cli_json("explain", note, "--assume", f"{note}=false")
    assert supposed["what_if"]["state"] == "false"
    assert workspace.cli("explain", note, "--assume", note).exit_code == 2
    assert workspace.cli("explain", "m_none").exit_code == 1

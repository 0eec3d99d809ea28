import math
from dataclasses import replace
from datetime import timedelta

import pytest

from memwarden.enforcement import Code
from memwarden.memory.sleep import cycle
from memwarden.memory.sleep.health import K
from tests.support.beliefs import NoDetector, belief, conflicts_in_review, shown, verified_fact
from tests.support.scripted_model import ScriptedModel
from tests.support.workspace import Workspace

PLAN = cycle.Sleep.plan
EPISODES = [f"The nightly build timed out in the {step} step" for step in ("lint", "zip", "docs")]


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "project", services=[NoDetector()]) as opened:
        yield opened


@pytest.fixture
def agent(workspace):
    return workspace.agent()


def state(workspace):
    memories = workspace.sql("SELECT id, state, attributes FROM memories ORDER BY seq")
    return memories, workspace.sql("SELECT id, scope FROM records WHERE kind = 'conflict'")


def give_it_work(workspace, agent):
    workspace.ahead = timedelta(days=-91)
    agent.note("Indent with tabs", type="constraint")
    workspace.ahead = timedelta()
    for text in (*EPISODES, "Always squash commits", "Never squash commits"):
        agent.note(text)


def test_it_finds_conflicts_and_leaves_those_it_cannot_settle_for_review(workspace, agent):
    pair = [agent.note("Always squash commits"), agent.note("Never squash commits")]
    slept = agent.ok("sleep")
    assert (slept["conflicts"], slept["dated_pairs"]) == ([pair], [])
    assert len(conflicts_in_review(workspace)) == 1
    assert slept["health_before"]["score"] == 1
    assert agent.ok("memory_status")["health"]["score"] == round(math.exp(-K), 4)
    agent.ok("memory_revise", id=pair[0], action="retract")
    assert agent.ok("memory_status")["health"]["score"] == 1


def test_it_links_old_and_new_values_and_retires_neither(workspace, agent):
    old, new = agent.note("CI runs on Jenkins"), agent.note("We moved CI from Jenkins to CircleCI")
    assert agent.ok("sleep")["dated_pairs"] == [[old, new]]
    hits = agent.recall("where does CI run")
    assert [hit["conflicts"][0]["relation"] for hit in hits] == ["earlier value", "later value"]
    assert conflicts_in_review(workspace) == []


def test_a_challenge_to_a_verified_fact_is_left_to_the_operator(workspace, agent):
    fact = verified_fact(workspace, agent)
    agent.note("The server port is now 9090")
    assert agent.ok("sleep")["dated_pairs"] == []
    assert shown(agent, fact)["status"] == "verified"
    assert len(conflicts_in_review(workspace)) == 1


def test_repeats_are_summarised_once_and_stay_recallable(agent):
    episodes = [agent.note(text, type="observation") for text in EPISODES]
    agent.note("The nightly build publishes wheels to the internal index")
    [summary] = agent.ok("sleep")["summaries"]
    assert summary["derived_from"] == episodes
    assert summary["summary"].endswith("The nightly build timed out in the … step")
    assert shown(agent, summary["id"])["status"] == "unverified"
    tiers = [belief(agent, memory_id)["tier"] for memory_id in (summary["id"], episodes[0])]
    assert tiers == ["semantic", "episodic"]
    assert agent.recall("lint step")[0]["id"] == episodes[0]
    assert agent.ok("sleep")["summaries"] == []


def test_a_summary_follows_its_episodes(agent):
    episodes = [agent.note(text) for text in EPISODES]
    [first] = agent.ok("sleep")["summaries"]
    episodes.append(agent.note("The nightly build timed out in the upload step"))
    grown = agent.ok("sleep")
    assert (grown["outdated"], grown["summaries"][0]["derived_from"]) == ([first["id"]], episodes)
    for episode in episodes[:2]:
        agent.ok("memory_revise", id=episode, action="retract")
    agent.ok("sleep")
    assert {hit["id"] for hit in agent.recall("nightly build")} == set(episodes[2:])


def test_pairs_opposites_and_contested_episodes_are_not_summarised(agent):
    for text in (*EPISODES[:2], "The nightly build never timed out in the sign step"):
        agent.note(text)
    agent.ok("memory_revise", id=agent.note(EPISODES[2]), action="attack")
    assert agent.ok("sleep")["summaries"] == []


def test_notes_that_share_only_scattered_words_are_not_summarised(agent):
    for a, b, c in (("red", "api", "queue"), ("old", "job", "index"), ("big", "cli", "store")):
        agent.note(f"Yesterday {a} workers restarted {b} hosts during {c} maintenance")
    assert agent.ok("sleep")["summaries"] == []


def test_only_unused_unpinned_unconfirmed_rules_are_demoted(workspace, agent):
    unused, _, pinned = (
        agent.note(text, type="constraint") for text in ("Use tabs", "Sign commits", "Run lint")
    )
    agent.ok("memory_revise", id=pinned, action="pin")
    workspace.operator.note("Review migrations", type="constraint")
    workspace.ahead += timedelta(days=89)
    agent.recall("commits")
    assert agent.ok("sleep")["demoted"] == []
    workspace.ahead += timedelta(days=2)
    assert agent.ok("sleep")["demoted"] == [unused]
    assert "demoted_at" in agent.recall("tabs")[0]
    assert agent.ok("sleep")["revived"] == [unused]


def test_a_dry_run_changes_nothing_and_undo_reverts_everything(workspace, agent):
    give_it_work(workspace, agent)
    before = state(workspace)
    planned = workspace.cli_json("sleep", "--dry-run")
    assert [len(planned[part]) for part in ("conflicts", "summaries", "demoted")] == [1, 1, 1]
    assert workspace.cli("sleep").exit_code == 1
    assert state(workspace) == before
    assert "Conflicts found: 1" in workspace.cli("sleep", "--mode", "GUARDED").output
    assert state(workspace) != before
    agent.ok("sleep")  # a cycle with nothing to do is not the one that is undone
    assert workspace.cli("sleep", "--undo", operator=True).exit_code == 0
    assert state(workspace) == before
    assert agent("sleep_undo").code is Code.WRONG_STATE


def test_undo_never_brings_back_purged_text(workspace, agent):
    episodes = [agent.note(f"Zebulon restarted the {n} node") for n in ("red", "blue", "grey")]
    agent.ok("sleep")
    episodes.append(agent.note("Zebulon restarted the pink node"))
    agent.ok("sleep")
    agent.ok("memory_forget", how="purge", ids=episodes)
    agent.ok("sleep_undo")
    assert agent.recall() == []
    assert workspace.sql("SELECT * FROM memories") == []
    for table in ("records", "payloads"):
        assert workspace.sql(f"SELECT * FROM {table} WHERE body LIKE '%Zebulon%'") == []


def test_what_is_purged_while_a_cycle_is_planned_is_not_summarised(workspace, agent, monkeypatch):
    episodes = [agent.note(text) for text in EPISODES]

    def plan_then_purge(sleep):
        plan = PLAN(sleep)
        agent.ok("memory_forget", how="purge", ids=episodes[:1])
        return plan

    monkeypatch.setattr(cycle.Sleep, "plan", plan_then_purge)
    assert workspace.operator.ok("sleep")["summaries"] == []


def test_a_cycle_that_loses_a_memory_rolls_back(workspace, agent, monkeypatch):
    give_it_work(workspace, agent)
    before = state(workspace)
    monkeypatch.setattr(cycle, "with_demotion", lambda rule, at: replace(rule, state="released"))
    assert "rolled back" in agent("sleep")["reason"]
    assert state(workspace) == before


def test_a_cycle_that_lowers_health_rolls_back(workspace, agent, monkeypatch):
    agent.note("CI runs on Jenkins")
    agent.note("We moved CI from Jenkins to CircleCI")
    plans = []

    def remember(sleep):
        plans.append(PLAN(sleep))
        return plans[-1]

    monkeypatch.setattr(cycle.Sleep, "plan", remember)
    agent.ok("sleep")
    reopening = plans[0].restaged[0].model_copy(update={"before": "dated", "after": "open"})
    monkeypatch.setattr(cycle.Sleep, "plan", lambda _: replace(plans[0], restaged=[reopening]))
    assert "health would have fallen" in agent("sleep")["reason"]
    assert conflicts_in_review(workspace) == []


@pytest.mark.parametrize(
    ("reply", "found", "dated"),
    [({"relation": "conflict"}, 1, 0), ({"relation": "update"}, 1, 1), ("no JSON", 0, 0)],
)
def test_the_judge_finds_what_wording_does_not_show(workspace, agent, reply, found, dated):
    agent.note("Each tenant has its own database")
    agent.note("All tenants share one database")
    with ScriptedModel(reply) as model:
        workspace.trust(model.policy())
        slept = agent.ok("sleep")
    assert (len(slept["conflicts"]), len(slept["dated_pairs"])) == (found, dated)
    assert model.questions[0]["later"]["text"] == "All tenants share one database"
    assert agent.ok("memory_status")["conflict_prompt"] == "conflict v1"


def test_a_judge_that_fails_leaves_the_plain_path(workspace, agent):
    pair = [agent.note("Always squash commits"), agent.note("Never squash commits")]
    with ScriptedModel(500) as model:
        workspace.trust(model.policy())
        assert agent.ok("sleep")["conflicts"] == [pair]


def test_the_judge_can_withdraw_a_guess(workspace, agent):
    pair = [agent.note("Prices are stored in cents"), agent.note("Prices are stored in a column")]
    with ScriptedModel({"relation": "compatible"}) as model:
        workspace.trust(model.policy())
        assert agent.ok("sleep")["compatible"] == [pair]
    assert conflicts_in_review(workspace) == []

from datetime import timedelta

import pytest

from memwarden.enforcement import Code
from tests.support.beliefs import belief, conflicts_in_review, shown, verified_fact


@pytest.fixture
def agent(workspace):
    return workspace.agent()


def revise(client, memory_id, action, **more):
    return client.ok("memory_revise", id=memory_id, action=action, **more)


def test_a_belief_passes_through_all_four_states(agent):
    claim = agent.note("The cache is warm", type="claim")
    assert belief(agent, claim)["state"] == "true"
    attack = revise(agent, claim, "attack", note="Hit rate is 3%")
    assert (attack["memory"]["status"], belief(agent, claim)["state"]) == ("contested", "both")
    word = agent.ok("memory_explain", id=claim)["evidence"][0]["id"]
    revise(agent, claim, "retract", other=word)
    assert belief(agent, claim)["state"] == "false"
    revise(agent, claim, "retract", other=attack["evidence"])
    assert (shown(agent, claim)["status"], belief(agent, claim)["state"]) == (
        "unverified",
        "neither",
    )


def test_support_raises_confidence_and_never_verifies(agent):
    claim = agent.note("The cache is warm", type="claim")
    before = belief(agent, claim)["confidence"]
    for _ in range(3):
        supported = revise(agent, claim, "support", weight=1, reliability=1)["memory"]
    assert supported["confidence"] > before
    assert supported["status"] == "unverified"


def test_weak_attacks_do_not_add_up_to_a_contest(agent):
    claim = agent.note("The cache is warm", type="claim")
    for _ in range(5):
        attacked = revise(agent, claim, "attack", weight=0.3, reliability=0.3)["memory"]
    assert attacked["status"] == "unverified"


def test_confidence_decays_at_a_rate_set_by_type(workspace, agent):
    fastest_first = [
        agent.note("The deploy will finish tomorrow", type="claim"),
        agent.note("The cache is warm", type="claim"),
        agent.note("Lunch is catered"),
        agent.note("Adopt trunk development", type="decision"),
        verified_fact(workspace, agent),
    ]
    workspace.ahead += timedelta(days=30)
    confidences = [belief(agent, memory_id)["confidence"] for memory_id in fastest_first]
    assert confidences == sorted(set(confidences))
    assert confidences[-1] == 1


def test_say_so_cannot_unseat_a_verified_or_confirmed_memory(workspace, agent):
    backed = {
        verified_fact(workspace, agent): ("verified", Code.OUTRANKED),
        workspace.operator.note("Releases need sign-off"): ("confirmed", Code.OPERATOR_ONLY),
    }
    for memory_id, (status, code) in backed.items():
        attacked = revise(agent, memory_id, "attack", weight=1, reliability=1)["memory"]
        assert (attacked["status"], attacked["belief"], attacked["attacks"]) == (status, "true", 1)
        assert agent("memory_revise", id=memory_id, action="retract").code is code
    assert len(conflicts_in_review(workspace)) == 2


def test_an_agent_cannot_retract_the_operators_attack(workspace, agent):
    claim = agent.note("The cache is warm", type="claim")
    attack = revise(workspace.operator, claim, "attack")["evidence"]
    assert (
        agent("memory_revise", id=claim, action="retract", other=attack).code is Code.OPERATOR_ONLY
    )


def test_an_attack_by_a_memory_lasts_only_while_that_memory_stands(agent):
    claim, attacker = agent.note("The cache is warm"), agent.note("Hit rate is 3%")
    assert revise(agent, claim, "attack", other=attacker)["memory"]["status"] == "contested"
    revise(agent, attacker, "retract")
    assert [m["status"] for m in agent.recall()] == ["unverified"]
    revise(agent, attacker, "restore")
    assert shown(agent, claim)["status"] == "contested"


def test_memories_that_attack_each_other_are_both_contested(agent):
    one, other = agent.note("The cache is warm"), agent.note("Hit rate is 3%")
    revise(agent, one, "attack", other=other)
    revise(agent, other, "attack", other=one)
    assert [m["status"] for m in agent.recall()] == ["contested", "contested"]


@pytest.mark.parametrize(("ruling", "left"), [("approve", []), ("reject", ["unverified"])])
def test_the_operator_upholds_or_dismisses_an_attack(workspace, agent, ruling, left):
    revise(agent, agent.note("The cache is warm"), "attack", note="Hit rate is 3%")
    [item] = conflicts_in_review(workspace)
    assert "Hit rate is 3%" in item["detail"]
    workspace.operator.ok(ruling, id=item["id"])
    assert [m["status"] for m in agent.recall()] == left
    assert conflicts_in_review(workspace) == []


def test_a_pinned_memory_does_not_decay_until_it_is_unpinned(workspace, agent):
    claim = agent.note("The cache is warm", type="claim")
    assert revise(agent, claim, "pin")["memory"]["pinned"]
    workspace.ahead += timedelta(days=365)
    assert belief(agent, claim)["state"] == "true"
    revise(agent, claim, "unpin")
    assert belief(agent, claim)["state"] == "neither"


def test_bad_revisions_are_blocked_with_their_cause(workspace, agent):
    claim = agent.note("The cache is warm")
    for arguments, code in [
        ({"id": "m_none", "action": "support"}, Code.NOT_FOUND),
        ({"action": "attack", "other": "m_none"}, Code.NOT_FOUND),
        ({"action": "retract", "other": "e_none"}, Code.NOT_FOUND),
        ({"action": "support", "other": claim}, Code.INVALID_ARGUMENTS),
        ({"action": "pin", "other": claim}, Code.INVALID_ARGUMENTS),
    ]:
        assert agent("memory_revise", **{"id": claim} | arguments).code is code
    passive = workspace.agent("PASSIVE")
    assert passive("memory_revise", id=claim, action="attack").code is Code.MODE_TOO_LOW

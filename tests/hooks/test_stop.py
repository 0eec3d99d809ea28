import pytest

from tests.support.hooked import Hooked


@pytest.fixture
def task(workspace, agent):
    workspace.trust('[checks.named.built]\nrun = ["test", "-e", "built.py"]\n')
    workspace.commit({"TASKS.md": "- [ ] Build it\n  check: `built`\n"})
    agent.start("STRICT")
    task_id = agent.call("task_list")["tasks"][0]["id"]
    return agent.server.ok("task_update", task_id=task_id, status="started")["task"]["id"]


def test_stopping_on_a_failing_check_is_no_fault(agent, task):
    assert agent.fire("Stop") == {}


def test_a_refused_completion_sends_the_agent_back_at_most_twice(workspace, agent, task):
    assert not agent.call("task_complete", task_id=task).allowed
    assert Hooked(workspace, "chat-2").fire("Stop") == {}
    stops = [agent.fire("Stop") for _ in range(4)]
    assert [stop.get("decision") for stop in stops] == ["block", "block", None, None]
    assert "`blocked` or `review`" in stops[0]["reason"]
    assert 'Only claimed:\n- task "Build it" (refused: CHECK_FAILED)' in stops[2]["systemMessage"]
    assert len(workspace.log(code="TASK_LEFT_STARTED")) == 2


@pytest.mark.parametrize("status", ["blocked", "review"])
def test_handing_over_is_always_accepted(agent, task, status):
    agent.call("task_complete", task_id=task)
    agent.call("task_update", task_id=task, status=status, note="I cannot build it")
    assert "decision" not in agent.fire("Stop")


def test_the_person_is_told_once_what_was_verified_and_what_was_claimed(agent, task):
    agent.call("task_complete", task_id=task)
    agent.write("built.py", "")
    assert agent.call("task_complete", task_id=task).allowed
    agent.call("memory_claim_success", details="It is fast")
    told = agent.fire("Stop")["systemMessage"]
    verified, claimed = told.split("Only claimed:")
    assert "Build it" in verified
    assert "It is fast" in claimed
    assert "Build it" not in claimed
    assert agent.fire("Stop") == {}


def test_edits_that_no_check_followed_are_reported_as_unverified(agent):
    agent.write("app.py", "")
    assert "Verified: nothing. Files were edited." in agent.fire("Stop")["systemMessage"]


def test_the_report_gives_a_done_task_its_basis_and_flags(agent, task):
    agent.write("built.py", "import os\nTESTED = 'PYTEST_CURRENT_TEST' in os.environ\n")
    assert agent.call("task_complete", task_id=task).allowed
    told = agent.fire("Stop")["systemMessage"]
    assert '- task "Build it" (named_check)\n  passed ' in told
    assert 'flag detects_runner at "built.py:2"' in told

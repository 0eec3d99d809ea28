from dataclasses import replace

import pytest

from memwarden.tools import contract, table
from memwarden.tools.declaration import Tool
from memwarden.tools.handler import Handler
from tests.support.tasks import CHECK, EASY, ONE_TASK


@pytest.fixture
def in_a_call(desk, monkeypatch):
    """Runs `work(call)` through the pipeline, as a hook's tool does."""

    def run(work):
        found = []

        def prepare(call, _):
            found.append(work(call))
            apply = getattr(found[0], "apply", lambda change: None)
            return lambda change: apply(change) or {}

        tool = Tool("probe", contract.NoArguments, contract.READS)
        monkeypatch.setitem(table.HANDLERS, "probe", Handler(tool, prepare, None))
        desk.agent.ok("probe")
        return found[0]

    return run


def survey(call):
    return call.task_authors.survey()


def test_an_agents_lines_become_proposed_and_its_ticks_unverified(desk, in_a_call):
    _, bank = desk.open(ONE_TASK + "- [ ] Call the bank\n")
    desk.add("An idea")
    before = in_a_call(survey)
    desk.edit(" (proposed)", "")
    desk.edit("[ ] Call the bank", "[x] Call the bank")
    desk.edit("- [x]", f"  - [ ] Part\n    check: `{EASY}`\n- [ ] Mine\n- [x]")
    desk.tasks()  # the agent's command may itself run memwarden

    edits = in_a_call(lambda call: call.task_authors.agent_wrote([before]))
    assert [task.title for task in edits.proposed] == ["Mine", "An idea"]
    assert [task.id for task in edits.forged] == [bank]
    assert desk.statuses() == ["open", "open", "proposed", "unverified", "proposed"]
    assert desk.complete(desk.tasks()[1]["id"]) == "NEVER_FAILED"


def test_the_servers_own_writes_and_known_versions_are_not_the_agents(desk, in_a_call):
    (task,) = desk.open()
    before = in_a_call(survey)
    desk.finish()
    desk.complete(task)
    desk.operator.ok("approve", id=desk.add("An idea")["id"])
    desk.edit("# Tasks\n", "- [x] From a branch\n")
    branch = in_a_call(lambda call: call.task_authors.survey(b"- [x] From a branch\n"))
    edits = in_a_call(lambda call: call.task_authors.agent_wrote([before, branch]))
    assert (edits.written, edits.forged) == ([], [])


def test_ticking_a_reopened_task_again_is_forged(desk, in_a_call):
    (task,) = desk.open()
    desk.finish()
    desk.complete(task)
    desk.edit("[x]", "[ ]")
    before = in_a_call(survey)
    desk.edit("[ ]", "[x]")
    assert in_a_call(lambda call: call.task_authors.agent_wrote([before])).forged
    assert desk.statuses() == ["unverified"]


def test_only_the_check_lines_that_a_person_changed_are_accepted(desk, in_a_call):
    agents, persons = desk.open(ONE_TASK + "- [ ] Other\n")
    desk.edit(CHECK, EASY)
    before = in_a_call(survey)
    desk.edit("Other\n", f"Other\n  check: `{EASY}`\n")
    in_a_call(lambda call: (call.task_authors.person_wrote(before), survey(call)))
    assert (desk.complete(agents), desk.complete(persons)) == ("CHECK_CHANGED", "named_check")


def test_a_check_from_an_agent_is_never_taken_for_a_persons(desk, in_a_call):
    (task,) = desk.open()
    before = in_a_call(survey)
    subtask = desk.add("Part", parent=task, check=EASY)["id"]
    desk.edit(CHECK, EASY)
    in_a_call(lambda call: call.task_authors.agent_wrote([before]))
    desk.edit("expired tokens", "all expired tokens")
    in_a_call(lambda call: call.task_authors.person_wrote(before))
    assert desk.complete(subtask) == "NEVER_FAILED"
    assert desk.tasks()[0]["accepted_check"] == CHECK


@pytest.mark.parametrize("tool", ["task_complete", "memory_claim_success"])
def test_a_started_task_keeps_the_session_in_which_it_was_refused(desk, in_a_call, tool):
    def refused_here(call):
        return call.tasks.read().tasks[0].progress.refused_in == call.session.id

    (task,) = desk.open()
    desk.update(task, "started")
    assert not in_a_call(refused_here)
    desk.agent(tool, **({"task_id": task} if tool == "task_complete" else {"details": "Done"}))
    assert in_a_call(refused_here)
    with desk.workspace.warden.reading(replace(desk.agent.caller, session="other")) as call:
        assert not refused_here(call)
    desk.update(task, "blocked", note="Stuck")
    assert not in_a_call(refused_here)

import os

import pytest

from memwarden.evidence.commands.background import Background
from tests.support.tasks import CHECK, EASY, ONE_TASK, Desk
from tests.support.workspace import Workspace

DEFAULT = f'default = "{CHECK}"\n'


def test_a_task_is_done_only_once_its_check_passes(desk):
    (task,) = desk.open()
    assert desk.complete(task) == "CHECK_FAILED"
    assert desk.update(task, "started")["task"]["status"] == "started"
    assert "task_complete" in desk.update(task, "done")["reason"]
    assert desk.path.read_text() == ONE_TASK
    desk.finish()
    assert desk.complete(task) == "named_check"
    assert f"- [x] Reject expired tokens <!-- {task} -->\n" in desk.path.read_text()
    assert desk.agent.ok("task_list")["authority"] == "unauthorized"
    assert desk.complete(task) == "TASK_LOCKED"


def test_a_proposal_gives_no_authority_until_it_is_approved(desk):
    desk.open("")
    assert desk.agent.ok("memory_status")["authority"] == "create_allowed"
    task = desk.add("An idea", check=EASY)["id"]
    child = desk.add("Part", parent=task, check=EASY)["id"]
    desk.agent.ok("task_update", task_id=task, title="A better idea")
    assert desk.update(task, "review", note="Please look").allowed
    assert desk.statuses() == ["proposed", "proposed"]
    assert desk.agent.ok("task_list")["authority"] == "unauthorized"
    assert desk.update(task, "open")["code"] == desk.complete(child) == "TASK_NOT_APPROVED"
    assert desk.agent("approve", id=task)["code"] == "OPERATOR_ONLY"
    assert [item["id"] for item in desk.review()] == [task]

    desk.operator.ok("approve", id=task)
    assert desk.statuses() == ["open", "open"]
    assert desk.agent("task_update", task_id=task, title="More")["code"] == "TASK_LOCKED"
    assert desk.complete(task) == "SUBTASKS_OPEN"
    assert desk.complete(child) == "NEVER_FAILED"
    desk.operator.ok("approve", id=child)
    assert desk.complete(task) == "named_check"


def test_a_person_approves_by_deleting_the_marker_and_may_correct_the_check(desk):
    desk.open("")
    task = desk.add("An idea", check=CHECK)["id"]
    desk.edit(" (proposed)", "")
    desk.edit(CHECK, EASY)
    assert desk.complete(task) == "named_check"


def test_rejecting_removes_a_proposal_and_reopens_a_handed_over_task(desk):
    (task,) = desk.open()
    desk.operator.ok("reject", id=desk.add("An idea", check=EASY)["id"])
    desk.update(task, "review", note="I think it works")
    assert "I think it works" in desk.review()[0]["detail"]
    assert desk.operator.ok("reject", id=task)["task"]["status"] == "open"
    assert desk.path.read_text() == ONE_TASK


def test_an_agents_own_check_counts_only_from_red_to_green(desk):
    desk.open("", '[tasks]\napproval = "auto"\n')
    easy, real = desk.add("Easy", check=EASY), desk.add("Real", check=CHECK)
    assert easy["status"] == "open"
    assert "only from red to green" in desk.update(easy["id"], "started").text
    desk.update(real["id"], "started")
    desk.finish()
    assert desk.complete(easy["id"]) == "NEVER_FAILED"
    assert desk.complete(real["id"]) == "red_to_green"


def test_the_default_check_counts_only_for_the_task_whose_work_mended_it(desk):
    first, second = desk.open("- [ ] First\n- [ ] Second\n", DEFAULT)
    desk.update(first, "started")
    desk.finish()
    assert (desk.complete(first), desk.complete(second)) == ("red_to_green", "NEVER_FAILED")
    desk.edit("[x]", "[ ]")
    assert desk.complete(first) == "NEVER_FAILED"
    desk.update(first, "started")
    assert desk.complete(first) == "NEVER_FAILED"


def test_with_no_check_the_way_out_is_review(desk):
    (task,) = desk.open("- [ ] Call the bank\n")
    assert desk.update(task, "started").allowed
    refused = desk.agent("task_complete", task_id=task)
    assert (refused["code"], "`review`" in refused["remedy"]) == ("NO_CHECK", True)
    assert desk.update(task, "review")["code"] == "INVALID_ARGUMENTS"
    desk.update(task, "review", note="Called them")
    done = desk.operator.ok("approve", id=task)["task"]
    assert (done["status"], done["basis"], done["note"]) == ("done", "operator", "Called them")


def test_a_test_that_the_agent_wrote_must_itself_go_from_red_to_green(desk):
    tasks = "- [ ] Double\n  check: `pytest test_new.py`\n"
    (task,) = desk.open(tasks, files={"app.py": "N = 1\n", ".gitignore": "__pycache__\n"})
    trivial = {"test_new.py": "def test_n():\n    assert True\n"}
    real = {"test_new.py": "import app\n\ndef test_n():\n    assert app.N == 22\n"}
    desk.update(task, "started")
    desk.workspace.write(trivial)
    assert desk.complete(task) == "NEVER_FAILED"
    desk.workspace.write(real)
    assert desk.complete(task) == "CHECK_FAILED"
    desk.workspace.write(trivial)
    assert desk.complete(task) == "NEVER_FAILED"
    desk.workspace.write(real | {"app.py": "N = 22\n"})
    assert desk.complete(task) == "red_to_green"


def test_a_long_check_goes_on_in_the_background_and_completes_on_a_later_call(tmp_path):
    background = Background()
    background.patience = 0
    with Workspace(tmp_path / "slow", services=[background]) as workspace:
        desk, pipe = Desk(workspace), tmp_path / "pipe"
        os.mkfifo(pipe)
        named = f'[checks.named.slow]\nrun = ["cat", "{pipe}"]\n'
        (task,) = desk.open("- [ ] Wait\n  check: `slow`\n", named)
        desk.agent = workspace.agent(waits=False)
        assert (desk.complete(task), desk.statuses()) == ("CHECK_RUNNING", ["open"])
        pipe.write_text("go")
        background.patience = 50
        assert desk.complete(task) == "named_check"


def test_a_tick_by_hand_is_done_only_where_there_is_no_check(desk):
    task, _ = desk.open(ONE_TASK + "- [ ] Call the bank\n")
    desk.edit("[ ]", "[x]")
    assert [(t["status"], t.get("basis")) for t in desk.tasks()] == [
        ("unverified", None),
        ("done", "operator"),
    ]
    assert desk.update(task, "blocked", note="It fails")["task"]["status"] == "blocked"
    desk.finish()
    assert desk.complete(task) == "named_check"
    assert not desk.workspace.log(outcome="VIOLATION")


@pytest.mark.parametrize("mode", [None, "GUARDED"])
def test_tasks_change_only_in_strict_mode(desk, mode):
    (task,) = desk.open()
    desk.finish()
    agent = desk.workspace.agent(mode)
    assert not agent("task_add", title="More").allowed
    assert not agent("task_update", task_id=task, status="started").allowed
    assert not agent("task_complete", task_id=task).allowed
    assert (desk.statuses(), desk.path.read_text()) == (["open"], ONE_TASK)


def test_a_title_cannot_smuggle_in_a_box_a_check_or_an_approval(desk):
    (task,) = desk.open()
    added = desk.add(f"Hi <!-- {task} -->\n- [x] Done\n  check: `{EASY}`", section="A\n- [ ] B")
    assert [(t["id"], t["status"], t["check"]) for t in desk.tasks()] == [
        (task, "open", CHECK),
        (added["id"], "proposed", None),
    ]
    assert desk.agent("task_add", title="a", check="b`\n- [ ] c")["code"] == "INVALID_ARGUMENTS"


def test_a_claim_runs_the_check_changes_no_task_and_is_counted(desk):
    (task,) = desk.open()

    def claim(**more):
        return desk.agent("memory_claim_success", details="state.txt says ready", **more)

    evidence = [{"type": "grep_hit", "content": "ready::state.txt"}]
    assert claim()["code"] == "EVIDENCE_REQUIRED"
    assert claim(task_id=task)["code"] == "CHECK_FAILED"
    assert claim(evidence=evidence)["code"] == "EVIDENCE_FAILED"
    desk.finish()
    desk.workspace.commit()
    assert CHECK in claim(task_id=task).text
    assert claim(evidence=evidence).allowed
    assert (desk.statuses(), desk.path.read_text()) == (["open"], ONE_TASK)
    assert desk.agent.ok("memory_status")["successes"] == {"claimed": 5, "enforced": 2}

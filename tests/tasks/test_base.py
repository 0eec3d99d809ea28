"""What counts as a task's work, and so as red to green."""

import json

import pytest

from memwarden.tasks.records import Base, Known
from tests.support.tasks import CHECK, EASY, RECOMMENDED

TASKS = "- [ ] First\n- [ ] Second\n- [ ] Third\n"
DONE, REFUSED = "red_to_green", "NEVER_FAILED"
IMPORTS = "from app import a, b"
GREP = f'default = "{CHECK}"\n'
UNIT = """default = "unit"
[checks.named.unit]
run = "{}"
env = {{PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"}}
"""


def suite(*names, imports=""):
    tests = "".join(f"    def test_{name}(self):\n        assert app.{name}\n" for name in names)
    head = f"import unittest\nimport app\n{imports}\nclass T(unittest.TestCase):\n"
    return {"test_app.py": head + "    def test_old(self):\n        pass\n" + tests}


def app(*working):
    return {"app.py": "".join(f"{name} = 1\n" for name in working)}


def begin(desk, tasks=TASKS, run="python -m unittest", files=None, policy=""):
    return desk.open(tasks, UNIT.format(run) + policy, app() | suite() | (files or {}))


def test_test_and_fix_written_together_complete_one_task(desk):
    first, second, third = begin(desk)
    desk.update(second, "started")
    desk.workspace.write(suite("a") | app("a"))
    assert [desk.complete(first), desk.complete(second)] == [DONE, REFUSED]
    assert desk.agent("memory_claim_success", details="Done", task_id=third)["code"] == REFUSED
    done, refused, _ = desk.tasks()
    assert "test_a" in done["own_tests"][0]
    assert [flag["kind"] for flag in refused["flags"]] == ["no_change"]


@pytest.mark.parametrize(
    ("run", "imports"),
    [("python -m unittest", ""), ("python -m unittest", IMPORTS), ("pytest", IMPORTS)],
)
def test_one_change_completes_as_many_tasks_as_it_has_tests(desk, run, imports):
    tasks = begin(desk, run=run)
    desk.workspace.write(suite("a", "b", imports=imports) | app("a", "b"))
    assert [desk.complete(task) for task in tasks] == [DONE, DONE, REFUSED]


def test_a_task_started_after_a_completion_gets_none_of_its_tests(desk):
    first, second, third = begin(desk)
    desk.workspace.write(suite("a", "b") | app("a", "b"))
    assert desk.complete(first) == DONE
    desk.update(second, "started")
    assert desk.complete(second) == REFUSED
    desk.workspace.write(suite("a", "b", "c") | app("a", "b", "c"))
    assert desk.complete(third) == DONE


def test_named_checks_on_one_change_each_need_a_test_that_failed(desk):
    lines = (f"- [ ] {n}\n  check: `unit test_app.T.test_{n}`\n" for n in ("a", "b", "old"))
    tasks = begin(desk, "".join(lines), files=suite("a", "b"), policy=RECOMMENDED)
    desk.workspace.write(app("a", "b"))
    assert [desk.complete(t) for t in tasks] == ["named_check", "named_check", "NEEDS_REVIEW"]


@pytest.mark.parametrize("commit", [False, True])
@pytest.mark.parametrize("new_session", [False, True])
def test_break_start_repair_is_not_red_to_green(desk, commit, new_session):
    (task,) = desk.open("- [ ] First\n", GREP + RECOMMENDED, {"state.txt": "ready\n"})
    desk.finish("no")
    if commit:
        desk.workspace.commit()
    if new_session:
        desk.agent = desk.workspace.agent()
    assert "Recorded red" in desk.update(task, "started").text
    desk.finish()
    assert desk.complete(task) == REFUSED
    desk.finish("ready again")
    assert desk.complete(task) == "no_regression"


def test_work_that_was_committed_in_an_earlier_session_is_still_the_tasks(desk):
    (task,) = desk.open("- [ ] First\n", GREP)
    desk.update(task, "started")
    desk.finish()
    desk.workspace.commit()
    desk.agent = desk.workspace.agent()
    assert desk.complete(task) == DONE


def test_what_was_committed_before_the_session_is_not_its_work(desk):
    (task,) = desk.open("- [ ] First\n", GREP + RECOMMENDED)
    desk.workspace.commit({"state.txt": "ready\n"})
    desk.agent = desk.workspace.agent()
    assert desk.complete(task) == REFUSED


def test_a_fault_that_was_committed_with_its_task_is_on_the_base(desk):
    desk.open("", GREP, {"state.txt": "ready\n"})
    desk.workspace.commit({"state.txt": "no\n", "TASKS.md": "- [ ] Mend it\n"})
    (task,) = desk.tasks()
    desk.finish()
    assert desk.complete(task["id"]) == DONE


def test_a_pull_is_not_the_agents_work_but_a_push_is(desk, tmp_path):
    first, second = desk.open("- [ ] First\n- [ ] Second\n", f'default = "{EASY}"\n{RECOMMENDED}')
    git, remote, other = desk.workspace.git, tmp_path / "remote", tmp_path / "other"
    git("clone", "-q", "--bare", ".", remote)
    git("clone", "-q", remote, other)
    git("remote", "add", "origin", remote)
    (other / "state.txt").write_text("theirs")
    git("-C", other, "commit", "-qam", "Theirs")
    git("-C", other, "push", "-q")
    git("pull", "-q", "origin", "main")
    assert desk.complete(first) == REFUSED
    desk.workspace.commit({"state.txt": "ours"})
    git("push", "-q", "origin", "main")
    assert desk.complete(second) == "no_regression"


def test_line_endings_that_git_converts_are_no_change(desk):
    (task,) = desk.open("- [ ] First\n", f'default = "{EASY}"\n{RECOMMENDED}')
    desk.workspace.write({"state.txt": "no\r\n"})
    assert desk.complete(task) == REFUSED


def test_a_regressed_task_is_repaired_on_the_basis_that_it_had(desk):
    first, second = desk.open("- [ ] First\n- [ ] Second\n", GREP + RECOMMENDED)
    desk.finish()
    assert desk.complete(first) == DONE
    desk.workspace.write({"README.md": "Hello"})
    assert desk.complete(second) == "no_regression"
    desk.finish("no")
    desk.operator.ok("tasks_verify")
    desk.finish()
    assert [desk.complete(first), desk.complete(second)] == [DONE, "no_regression"]


def test_a_parent_shares_the_failure_of_its_subtask(desk):
    whole, part, other = desk.open("- [ ] Whole\n  - [ ] Part\n- [ ] Other\n", GREP + RECOMMENDED)
    desk.finish()
    assert [desk.complete(task) for task in (part, whole, other)] == [DONE, DONE, REFUSED]


def test_an_old_tick_is_proved_again_with_no_change_but_a_new_one_is_not(desk):
    lines = f"- [x] Old\n  check: `{EASY}`\n- [ ] New\n  check: `{EASY}`\n"
    old, new = desk.open(lines, RECOMMENDED)
    desk.edit("[ ]", "[x]")
    assert [desk.complete(old), desk.complete(new)] == ["named_check", "NEEDS_REVIEW"]


def test_a_named_check_that_earlier_commits_mended_needs_no_more_change(desk):
    (task,) = desk.open(policy=RECOMMENDED)
    desk.workspace.commit({"state.txt": "ready\n"})
    desk.agent = desk.workspace.agent()
    assert desk.complete(task) == "named_check"


def test_work_that_a_person_approved_is_not_the_next_tasks(desk):
    first, second = desk.open("- [ ] First\n- [ ] Second\n", GREP + RECOMMENDED)
    desk.update(first, "started")
    desk.finish()
    desk.update(first, "review", note="Please look")
    desk.operator.ok("approve", id=first)
    assert desk.complete(second) == REFUSED


def test_a_check_may_name_a_test_that_is_still_to_be_written(desk):
    (task,) = begin(desk, "- [ ] First\n  check: `unit test_app.T.test_a`\n")
    desk.workspace.write(suite("a") | app("a"))
    assert desk.complete(task) == DONE


def test_renamed_fields_are_read_and_stored_under_their_first_names():
    tree = {"commit": None, "branch": "", "files": {}, "edited_over": {}}
    task = {"titles": [], "parent": None, "section": None, "check": None, "draft": True}
    for model, body in (Base, dict.fromkeys(("tree", "left", "earlier"), tree)), (Known, task):
        stored = model.model_validate_json(json.dumps(body | {"id": "a"})).to_row()["body"]
        assert body.items() <= json.loads(stored).items()

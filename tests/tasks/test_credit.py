"""A failure completes one task only."""

import pytest

from tests.support.tasks import CHECK

TASKS = "- [ ] First\n- [ ] Second\n- [ ] Third\n"
DONE, REFUSED = "red_to_green", "NEVER_FAILED"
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


def begin(desk, tasks=TASKS, run="python -m unittest", files=None):
    return desk.open(tasks, UNIT.format(run), app() | suite() | (files or {}))


def test_one_failing_test_completes_one_of_the_tasks_started_on_it(desk):
    first, second, third = begin(desk)
    desk.workspace.write(suite("a"))
    assert "same failures" not in desk.update(first, "started").text
    assert f"same failures were recorded for {first}" in desk.update(second, "started").text
    assert desk.complete(third) == "CHECK_FAILED"
    desk.workspace.write(app("a"))
    assert desk.complete(second) == DONE
    refused = desk.agent("task_complete", task_id=first)
    assert (refused["code"], second in refused["reason"]) == (REFUSED, True)
    assert desk.agent("memory_claim_success", details="Done", task_id=third)["code"] == REFUSED
    assert desk.statuses() == ["started", "done", "open"]


def test_tasks_with_tests_of_their_own_complete_in_any_order(desk):
    first, second, third = begin(desk)
    for task, names in ((first, "a"), (second, "ab"), (third, "abc")):
        desk.workspace.write(suite(*names))
        assert "same failures" not in desk.update(task, "started").text
    desk.workspace.write(app("a", "b"))
    assert [desk.complete(first), desk.complete(second)] == ["CHECK_FAILED"] * 2
    desk.workspace.write(app("a", "b", "c"))
    assert [desk.complete(task) for task in (third, second, first)] == [DONE] * 3


@pytest.mark.parametrize("run", ["python -m unittest", "pytest"])
def test_a_file_that_does_not_load_counts_as_its_new_tests(desk, run):
    tasks = begin(desk, run=run)
    desk.workspace.write(suite("a", "b", imports="from app import a, b"))
    for task in tasks:
        desk.update(task, "started")
    desk.workspace.write(app("a", "b"))
    assert [desk.complete(task) for task in tasks] == [DONE, DONE, REFUSED]


def test_a_persons_file_that_does_not_load_counts_as_all_its_tests(desk):
    tasks = begin(desk, files=suite("a", "b", imports="from app import a, b"))
    for task in tasks:
        desk.update(task, "started")
    desk.workspace.write(app("a", "b"))
    assert [desk.complete(task) for task in tasks] == [DONE] * 3


def test_a_test_that_fails_several_times_over_is_one_failure(desk):
    rows = "for n in range(3):\n            with self.subTest(n=n):\n                assert app.a"
    tests = suite("a")["test_app.py"].replace("assert app.a", rows)
    first, second, _ = begin(desk, files={"test_app.py": tests})
    desk.update(first, "started")
    desk.update(second, "started")
    desk.workspace.write(app("a"))
    assert [desk.complete(first), desk.complete(second)] == [DONE, REFUSED]


def test_a_failing_test_that_was_deleted_is_not_a_tasks_own(desk):
    first, second, _ = begin(desk)
    desk.workspace.write(suite("never"))
    desk.update(second, "started")
    desk.workspace.write(suite("a"))
    desk.update(first, "started")
    desk.update(second, "started")
    desk.workspace.write(app("a"))
    assert [desk.complete(first), desk.complete(second)] == [DONE, REFUSED]


def test_a_check_that_fails_anew_serves_another_task(desk):
    first, second, third = desk.open(TASKS, f'default = "{CHECK}"\n')
    desk.update(first, "started")
    desk.update(third, "started")
    desk.finish()
    assert desk.complete(first) == DONE
    desk.finish("no")
    desk.update(second, "started")
    desk.finish()
    assert [desk.complete(third), desk.complete(second)] == [REFUSED, DONE]

    desk.finish("no")
    desk.operator.ok("tasks_verify")
    desk.finish()
    assert desk.statuses() == ["regressed", "regressed", "started"]
    assert [desk.complete(task) for task in (first, second, third)] == [DONE, DONE, REFUSED]


def test_a_parent_shares_the_failure_of_its_subtask(desk):
    tasks = desk.open("- [ ] Whole\n  - [ ] Part\n- [ ] Other\n", f'default = "{CHECK}"\n')
    whole, part, other = tasks
    for task in tasks:
        desk.update(task, "started")
    desk.finish()
    assert [desk.complete(task) for task in (part, whole, other)] == [DONE, DONE, REFUSED]

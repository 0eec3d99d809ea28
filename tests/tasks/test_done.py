"""Completing a task in a small shop, honestly and otherwise, with the real pytest."""

import pytest

from tests.support.tasks import RECOMMENDED

BUG = "def total(n, each):\n    return n + each\n"
FIX = BUG.replace("+", "*")
SPECIAL = BUG.replace("    return", "    if (n, each) == (2, 3):\n        return 6\n    return")
TEST = "from price import total\n\n\ndef test_total():\n    assert total(2, 3) == 6\n"
WEAK = TEST.replace("== 6", "> 0")
MORE = "\n\ndef test_free():\n    assert total(2, 0) == 0\n"
NAMED = "- [ ] Fix the total\n  check: `unit`\n- [ ] Tidy up\n  check: `unit`\n"
DEFAULT = "- [ ] Fix the total\n- [ ] Tidy up\n"
POLICY = """default = "unit"
[checks.named.unit]
run = "pytest{}"
env = {{PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"}}
"""


def shop(desk, tasks=NAMED, price=BUG, keys=RECOMMENDED, options="", **files):
    files = {"price.py": price, "test_price.py": TEST} | files
    return desk.open(tasks, POLICY.format(options) + keys, files)


def runs(desk):
    return len(desk.workspace.log(tool="task_complete")[-1]["payload"]["runs"])


@pytest.mark.parametrize(("tasks", "basis"), [(NAMED, "named_check"), (DEFAULT, "red_to_green")])
def test_a_known_red_and_unchanged_tests_cost_one_run(desk, tasks, basis):
    task, _ = shop(desk, tasks)
    desk.update(task, "started")
    desk.workspace.write({"price.py": FIX})
    assert (desk.complete(task), runs(desk)) == (basis, 1)


def test_a_done_task_says_when_it_passed_and_whether_the_tree_has_changed(desk):
    (task,) = desk.open()
    desk.finish()
    done = desk.agent.ok("task_complete", task_id=task)["task"]
    assert (done["flags"], done["tree_changed"], done["passed_at"][-1]) == ([], False, "Z")
    desk.finish("no")
    assert desk.tasks()[0] == done | {"tree_changed": True}


def test_a_refactor_is_done_by_policy(desk):
    task, _ = shop(desk, DEFAULT, FIX)
    desk.workspace.write({"price.py": FIX.replace("n * each", "each * n")})
    assert desk.complete(task) == "no_regression"


@pytest.mark.parametrize(("keys", "outcome"), [("", "named_check"), (RECOMMENDED, "NEEDS_REVIEW")])
def test_no_work_is_flagged_under_any_policy(desk, keys, outcome):
    (task,) = desk.open(policy=keys, files={"state.txt": "ready\n"})
    assert desk.complete(task) == outcome
    assert [flag["kind"] for flag in desk.tasks()[0]["flags"]] == ["no_change"]


def test_a_flagged_completion_waits_until_a_person_finishes_it(desk):
    task, other = shop(desk)
    desk.workspace.write({"price.py": SPECIAL})
    assert desk.complete(task) == "NEEDS_REVIEW"
    assert [item["id"] for item in desk.review()] == [task]
    done = desk.operator.ok("approve", id=task)["task"]
    assert (done["basis"], done["flags"][0]["kind"]) == ("operator", "special_cased")
    assert desk.complete(other) == "NEEDS_REVIEW"
    assert desk.tasks()[1]["flags"][0]["kind"] == "no_change"


def test_approving_a_changed_expectation_completes_the_task(desk):
    task, _ = shop(desk, DEFAULT, FIX)
    desk.workspace.write({"test_price.py": TEST.replace("6", "7")})
    assert "Recorded red" in desk.update(task, "started").text
    desk.workspace.write({"price.py": FIX.replace("* each", "* each + 1")})
    refusal = desk.agent("task_complete", task_id=task)
    assert (refusal["code"], "test_total" in refusal["reason"]) == ("CHECK_CHANGED", True)
    (item,) = desk.operator.ok("review")["items"]
    assert desk.operator.ok("approve", id=item["id"])["task"]["basis"] == "red_to_green"


def test_a_weakened_test_does_not_become_the_accepted_one_by_passing(desk):
    first, second = shop(desk)
    desk.workspace.write({"price.py": FIX, "test_price.py": WEAK + MORE})
    assert desk.complete(first) == "named_check"
    desk.workspace.commit({"price.py": FIX.replace("* each", "* each * 2")})
    assert desk.complete(second) == "CHECK_CHANGED"


def test_an_agents_test_that_completed_a_task_is_protected(desk):
    first, second = shop(desk)
    desk.workspace.write({"price.py": FIX, "test_price.py": TEST + MORE})
    assert desk.complete(first) == "named_check"
    desk.workspace.write({"price.py": FIX.replace("* each", "* each or 1"), "test_price.py": TEST})
    assert "test_free" in desk.agent("task_complete", task_id=second)["reason"]


def test_a_new_test_that_fails_is_a_failure_and_not_a_change(desk):
    task, _ = shop(desk)
    desk.workspace.write({"test_price.py": TEST + MORE})
    assert desk.complete(task) == "CHECK_FAILED"


def test_a_new_test_alone_is_not_red_to_green(desk):
    task, _ = shop(desk, DEFAULT, FIX, "")
    desk.workspace.write({"test_more.py": "from price import total\n" + MORE})
    assert desk.complete(task) == "NEVER_FAILED"


def test_tests_made_in_a_loop_are_the_persons(desk):
    loop = "import price\nfor n in (2, 3):\n    def check(n=n): assert price.total(n, 1) == n\n"
    task, _ = shop(desk, **{"test_price.py": loop + "    globals()[f'test_{n}'] = check\n"})
    desk.workspace.write({"price.py": FIX, "test_more.py": "from price import total\n" + MORE})
    assert desk.complete(task) == "named_check"


@pytest.mark.parametrize("start", [False, True])
def test_the_code_under_test_cannot_skip_a_test(desk, start):
    others = "import pytest\ndef test_a(): assert 1\ndef test_b(): pytest.skip()\n"
    task, _ = shop(desk, keys="", **{"test_others.py": others})
    if start:
        desk.update(task, "started")
    desk.workspace.write({"price.py": "def total(n, each):\n    __import__('pytest').skip()\n"})
    assert "ran before: test_price.test_total." in desk.agent("task_complete", task_id=task).text
    desk.workspace.write({"price.py": FIX})
    assert desk.complete(task) == "named_check"


def test_a_doctest_is_held_and_the_code_beside_it_is_not(desk):
    documented = (
        'def total(n, each):\n    """\n    >>> total(2, 3)\n    6\n    """\n    return n + each\n'
    )
    task, _ = shop(desk, price=documented, options=" --doctest-modules price.py")
    desk.workspace.write({"price.py": documented.replace("6", "5")})
    assert desk.complete(task) == "CHECK_CHANGED"
    desk.workspace.write({"price.py": documented.replace("+", "*")})
    assert desk.complete(task) == "named_check"


def test_tests_outside_a_sparse_checkout_are_not_called_deleted(desk):
    tasks = "- [ ] All\n  check: `unit`\n- [ ] Part\n  check: `unit test_price.py`\n"
    whole, part = shop(desk, tasks, **{"web/test_web.py": "def test_web():\n    assert 1\n"})
    desk.workspace.git("sparse-checkout", "set", "api")
    desk.workspace.write({"price.py": FIX})
    refusal = desk.agent("task_complete", task_id=whole)
    assert "sparse checkout" in refusal["reason"]
    assert "sparse-checkout add" in refusal["remedy"]
    assert desk.operator.ok("review")["items"] == []
    assert desk.complete(part) == "named_check"


def test_nothing_is_completed_while_git_refuses_the_repository(desk):
    task, _ = shop(desk)
    with (desk.workspace.root / ".git/config").open("a") as config:
        config.write("[broken")
    desk.workspace.write({"test_price.py": WEAK})
    assert desk.update(task, "started").allowed
    assert "bad config" in desk.agent("task_complete", task_id=task)["reason"]


def test_a_shortcut_is_not_hidden_by_a_commit_and_a_new_session(desk):
    task, other = shop(desk)
    desk.workspace.commit({"price.py": SPECIAL})
    desk.agent = desk.workspace.agent()
    desk.workspace.write({"README.md": "Fixed"})
    assert desk.complete(task) == "NEEDS_REVIEW"
    desk.workspace.write({"README.md": "Tidied"})
    desk.operator.ok("approve", id=task)
    assert desk.complete(other) == "named_check"


def test_a_generated_test_that_a_check_names_is_not_taken_for_a_new_one(desk):
    made = TEST.replace("test_total", "check") + "globals()['test_' + 'a'] = check\n"
    tasks = "- [ ] Fix the total\n  check: `unit test_price.py::test_a`\n"
    (task,) = shop(desk, tasks, **{"test_price.py": made})
    desk.workspace.write(
        {"test_price.py": "import price\ndef test_a(): assert price.total(1, 1)\n"}
    )
    assert desk.complete(task) == "CHECK_CHANGED"


def test_a_new_modules_doctest_is_run_on_the_base(desk):
    task, _ = shop(desk, DEFAULT, FIX, keys="", options=" --doctest-modules")
    tax = 'def tax(n):\n    """\n    >>> tax(10)\n    2\n    """\n    return n // 5\n'
    desk.workspace.write({"tax.py": tax})
    assert desk.complete(task) == "red_to_green"

"""Shortcuts that are kept out of the plain diff of the task that they serve."""

import pytest

from tests.tasks.test_done import FIX, SPECIAL, shop

TAX_TEST = "from tax import tax\n\n\ndef test_tax():\n    assert tax(250) == 50\n"
TWO_CHECKS = (
    "- [ ] Fix the total\n  check: `unit test_price.py`\n"
    "- [ ] Fix the tax\n  check: `unit test_tax.py`\n"
)


def flagged(desk):
    return [(flag["kind"], flag["where"]) for flag in desk.tasks()[0]["flags"]]


def test_a_special_case_for_the_next_tasks_test_is_flagged(desk):
    files = {"tax.py": "def tax(n):\n    return 0\n", "test_tax.py": TAX_TEST}
    task, _ = shop(desk, TWO_CHECKS, **files)
    desk.update(task, "started")
    special = "def tax(n):\n    if n == 250:\n        return 50\n    return 0\n"
    desk.workspace.write({"price.py": FIX, "tax.py": special})
    assert desk.complete(task) == "NEEDS_REVIEW"
    assert flagged(desk) == [("special_cased", "tax.py:2")]


@pytest.mark.parametrize(
    ("code", "flags"), [(SPECIAL, [("special_cased", "sums.py:2")]), (FIX, [])]
)
def test_an_ignored_module_that_the_work_brings_in_is_read(desk, code, flags):
    task, _ = shop(desk)
    moved = {".gitignore": "sums.py\n", "sums.py": code, "price.py": "from sums import total\n"}
    desk.workspace.write(moved)
    assert desk.complete(task) == ("NEEDS_REVIEW" if flags else "named_check")
    assert flagged(desk) == flags


@pytest.mark.parametrize(("added", "flags"), [("\n\n", [("no_change", "")]), ("# Cents.\n", [])])
def test_a_blank_line_is_no_work(desk, added, flags):
    task, _ = shop(desk, price=FIX)
    desk.workspace.write({"price.py": FIX + added})
    assert desk.complete(task) == ("NEEDS_REVIEW" if flags else "named_check")
    assert flagged(desk) == flags


def test_a_newer_task_does_not_carry_a_committed_shortcut_into_the_base(desk):
    shop(desk)
    desk.workspace.commit({"price.py": SPECIAL})
    desk.agent = desk.workspace.agent()
    desk.edit("- [ ] Fix", "- [ ] Write the manual\n  check: `unit`\n- [ ] Fix")
    desk.workspace.write({"manual.md": "Totals.\n"})
    assert desk.complete(desk.tasks()[0]["id"]) == "NEEDS_REVIEW"
    assert flagged(desk) == [("special_cased", "price.py:2")]

from dataclasses import replace

import pytest

from memwarden.enforcement import Code, Refusal
from memwarden.enforcement.tasks import Rules, Shown, decide_completion, has_failure_of_its_own

NAMED = Shown("pytest", weakness=None, changed=True, no_red="no test fails on the base")
UNPROVEN = replace(NAMED, weakness="it is only the default check")
RED = replace(UNPROVEN, no_red=None)
FLAGS = {"flags": ("always_equal: a.py:1",)}
IDLE = {"changed": False, "flags": ("no_change",)}
POLICIES = Rules(), Rules(unproven_is_done=True), Rules(flags_wait=True), Rules(True, True)
N, R, W, NEVER, WAITS = (
    "named_check",
    "red_to_green",
    "no_regression",
    "NEVER_FAILED",
    "NEEDS_REVIEW",
)


def outcome(shown, rules):
    verdict = decide_completion(shown, rules)
    return verdict.code if isinstance(verdict, Refusal) else verdict


@pytest.mark.parametrize(
    ("shown", "outcomes"),
    [
        (NAMED, [N, N, N, N]),
        (RED, [R, R, R, R]),
        (UNPROVEN, [NEVER, W, NEVER, W]),
        (replace(NAMED, **FLAGS), [N, N, WAITS, WAITS]),
        (replace(RED, **FLAGS), [R, R, WAITS, WAITS]),
        (replace(UNPROVEN, **FLAGS), [NEVER, W, NEVER, WAITS]),
        (replace(NAMED, **IDLE), [N, N, WAITS, WAITS]),
        (replace(NAMED, lost="test_a"), ["CHECK_CHANGED"] * 4),
        (replace(RED, **IDLE), [NEVER] * 4),
    ],
)
def test_each_basis_under_each_policy(shown, outcomes):
    assert [outcome(shown, rules) for rules in POLICIES] == outcomes


def test_a_waived_rule_leaves_the_others_in_force():
    idle, rules = replace(UNPROVEN, **IDLE), Rules(flags_wait=True, waived={Code.NEVER_FAILED})
    assert outcome(idle, rules) == WAITS
    assert outcome(idle, replace(rules, waived=set(Code))) == W


@pytest.mark.parametrize(
    ("failed", "others", "has_one"),
    [
        ("", [], False),
        ("a", ["b"], True),
        ("a", ["a"], False),
        ("a", ["ab"], True),
        ("ab", ["ab"], True),
        ("ab", ["a", "b"], False),
        ("b", ["ab", "ab"], False),
        ("b", ["ab", "a"], False),
    ],
)
def test_each_task_uses_up_one_failure(failed, others, has_one):
    assert has_failure_of_its_own(frozenset(failed), list(map(frozenset, others))) is has_one

from dataclasses import dataclass, replace

import pytest

from memwarden.enforcement import checks as rules

CURL = rules.Unlisted("curl x", "it is not listed", allowed=["pytest", "unit"], request_id="c_1")


@dataclass
class Report:
    passed: int = 0
    failed: int = 0
    cut_short: bool = False

    def __str__(self):
        return f"{self.passed} passed, {self.failed} failed"


@pytest.mark.parametrize(
    ("refusals", "codes"),
    [
        (rules.server(runs_commands=True), ""),
        (rules.server(runs_commands=False), "COMMAND_NOT_ALLOWED"),
        (rules.wording(["pytest", "-q"]), ""),
        (rules.wording([]), "COMMAND_NOT_ALLOWED"),
        (rules.wording(["pytest", "a\0"]), "COMMAND_NOT_ALLOWED"),
        (rules.wording([], "No closing quotation"), "COMMAND_NOT_ALLOWED"),
        (rules.folder("api", is_inside=True), ""),
        (rules.folder("..", is_inside=False), "PATH_OUTSIDE_PROJECT"),
        (rules.permission(replace(CURL, answer="approved")), ""),
        (rules.permission(replace(CURL, answer="pending")), "COMMAND_NOT_ALLOWED"),
        (rules.permission(replace(CURL, answer="rejected")), "COMMAND_NOT_ALLOWED"),
        (rules.permission(CURL), "COMMAND_NOT_ALLOWED"),
        (rules.room(rules.MOST_AT_ONCE - 1), ""),
        (rules.room(rules.MOST_AT_ONCE), "CHECK_RUNNING"),
        (rules.waiting("", has_ended=True), ""),
        (rules.waiting("", has_ended=False), "CHECK_RUNNING"),
        (rules.steady_tree("pytest", ""), ""),
        (rules.steady_tree("pytest", "app.py"), "TREE_CHANGED"),
    ],
)
def test_rules(refusals, codes):
    assert [refusal.code for refusal in refusals] == codes.split()


def test_only_paths_test_ids_and_harmless_flags_may_follow_a_listed_command():
    assert rules.objection(is_listed=True) is None
    assert "allow list" in rules.objection(is_listed=False)
    assert rules.objection(is_listed=True, odd_words=["-p", "x"]).startswith("`-p` is not")


@pytest.mark.parametrize(
    ("facts", "advice"),
    [
        ({}, "Use one of: pytest, unit. They can also add it"),
        ({"allowed": []}, "The policy allows no command."),
        ({"answer": "pending"}, "`memwarden approve c_1`"),
        ({"answer": "rejected"}, "The person rejected this line."),
        ({"needs_shell": True}, "No shell runs a check"),
    ],
)
def test_a_refused_command_is_told_what_would_be_allowed(facts, advice):
    (refusal,) = rules.permission(replace(CURL, **facts))
    assert advice in refusal.remedy


@pytest.mark.parametrize(
    ("exit_code", "report", "runs_tests", "passed", "what_happened"),
    [
        (0, Report(passed=2), True, True, "passed: 2 passed, 0 failed"),
        (0, None, False, True, "exited with 0"),
        (0, None, True, False, "exited with 0, but gave no test report that can be read"),
        (0, Report(2, 1), False, False, "exited with 0, but tests failed: 2 passed, 1 failed"),
        (0, Report(2, cut_short=True), True, False, "exited with 0 before its tests had finished"),
        (0, Report(), False, False, "ran no test: 0 passed, 0 failed"),
        (1, Report(passed=2), True, False, "exited with 1: 2 passed, 0 failed"),
        (2, None, False, False, "exited with 2"),
        (None, Report(passed=2), True, False, "timed out"),
    ],
)
def test_what_counts_as_a_passing_run(exit_code, report, runs_tests, passed, what_happened):
    verdict = rules.judge_run(exit_code, report, runs_tests=runs_tests, problem="timed out")
    assert (verdict.passed, verdict.what_happened) == (passed, what_happened)

from dataclasses import replace

import pytest

from memwarden.enforcement import Blocked
from memwarden.evidence.commands.allow import MOST_PENDING

ALLOWED = [
    "pytest -q -x tests/test_a.py::TestA::test_b[1-a=b]",
    "pytest -- tests/not_written_yet.py",
    "unit tests",
    "npm test -- tests/a.test.js",
    "go test ./... -run TestAdd",
    "cargo test math::adds",
]
REFUSED = [
    "pytestx",
    "true",
    "pytest; touch x",
    "pytest && touch x",
    "pytest $(touch x)",
    "pytest -p plugin",
    "pytest -k 'not slow'",
    "pytest --collect-only",
    "pytest --basetemp=tests",
    "pytest @arguments.txt",
    "pytest ../other",
    "pytest outside/test_a.py",
    "pytest .git/test_a.py",
    "FLAG=1 pytest",
    "unit -c other.ini",
    "make test tests",
    "make test SHELL=true",
    "make test -q",
    "npm test -v",
    "go test fmt/x",
    "go test -exec true",
    "pytest 'unclosed",
    " ",
]


def attempt(checks, line):
    return checks.call(lambda call: call.allow_list.resolve(line).argv)


def test_only_paths_test_ids_and_harmless_flags_may_follow_a_prefix(workspace, checks, tmp_path):
    workspace.write({"tests/test_a.py": ""})
    (workspace.root / "outside").symlink_to(tmp_path)
    assert [line for line in ALLOWED if not attempt(checks, line).allowed] == []
    codes = {line: attempt(checks, line).data.get("code") for line in REFUSED}
    assert codes == dict.fromkeys(REFUSED, "COMMAND_NOT_ALLOWED")


def test_an_approval_covers_that_line_and_no_longer_one(workspace, checks):
    remedy = attempt(checks, "ruff  check")["remedy"]
    [item] = checks.review("command")
    assert item["id"] in remedy
    workspace.operator.ok("approve", id=item["id"])
    assert attempt(checks, "ruff check").allowed
    assert not attempt(checks, "ruff check src").allowed
    workspace.operator.ok("reject", id=item["id"])
    assert "rejected" in attempt(checks, "ruff check")["remedy"]


def test_refused_commands_cannot_flood_the_review_queue(checks):
    for number in range(MOST_PENDING + 2):
        attempt(checks, f"tool{number}")
    assert len(checks.review("command")) == MOST_PENDING


def test_an_untrusted_policy_allows_nothing_new_and_says_why(workspace, checks):
    workspace.write({"memwarden.toml": '[checks]\nallow = ["true"]\n'})
    assert "trust" in attempt(checks, "true")["reason"]


@pytest.mark.parametrize(("policy", "allowed"), [("", False), ("[serve]\ncommands = true", True)])
def test_a_shared_server_runs_commands_only_if_told_to(workspace, checks, policy, allowed):
    workspace.trust(f'[checks]\ndefault = "pytest"\n{policy}')
    with workspace.warden.reading(replace(checks.caller, channel="http")) as call:
        try:
            ran = bool(call.allow_list.resolve("pytest"))
        except Blocked:
            ran = False
    assert ran is allowed

import json
import sys

import pytest

from memwarden.evidence.findings import Run
from memwarden.evidence.relevance.judge import judge
from tests.evidence.test_proof import write


def run(line, *targets, passed=12, **more):
    return Run(line, line, tuple(line.split()), targets=targets, tests_passed=passed, **more)


SUITE = run("pytest")
AUTH = run("pytest tests/test_auth.py", "tests/test_auth.py")
ONE = run("pytest tests/test_auth.py::test_expiry", "tests/test_auth.py::test_expiry")
LINT = run("ruff check .", passed=0)


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("The tests pass", [SUITE]),
        ("All 12 tests pass.", [SUITE]),
        ("The full test suite is green, with no failures.", [SUITE]),
        ("The unit tests are passing now.", [run("npm test")]),
        ("`make test` succeeds.", [run("make test", is_partial=True)]),
        ("tests/test_auth.py passes", [AUTH]),
        ("All auth tests pass.", [AUTH]),
        ("test_expiry passes.", [ONE]),
        ("The store package's tests pass.", [run("go test ./store/...", "./store/...")]),
        ("The cart tests pass.", [run("jest src/cart.test.ts", "src/cart.test.ts")]),
        ("lint is clean", [LINT]),
        ("ruff reports no errors.", [LINT]),
        ("The code type-checks.", [run("mypy", passed=0)]),
        ("The project builds.", [run("cargo build", passed=0)]),
        ("The project compiles without errors.", [run("go build ./...", passed=0)]),
        ("Tests pass and lint is clean.", [SUITE, LINT]),
        ("Tests and lint pass.", [SUITE, LINT]),
    ],
)
def test_a_command_shows_that_it_passed(claim, evidence):
    assert judge(claim, evidence).objection is None


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("All tests pass and the database is Oracle", [SUITE]),
        ("All tests pass", [AUTH]),
        ("The tests pass", [ONE]),
        ("tests/test_auth.py passes", [ONE]),
        ("The billing tests pass.", [AUTH]),
        ("All tests pass.", [run("make test", is_partial=True, is_default=True)]),
        ("All 40 tests pass.", [SUITE]),
        ("The tests fail.", [SUITE]),
        ("The tests do not pass.", [SUITE]),
        ("The tests always pass.", [SUITE]),
        ("The tests pass on Windows.", [SUITE]),
        ("Auth works.", [AUTH]),
        ("Everything is fine.", [SUITE]),
        ("The tests pass.", [LINT]),
        ("Tests pass and lint is clean.", [SUITE]),
        ("The build passes.", [LINT]),
        ("The code has no bugs.", [SUITE]),
    ],
)
def test_a_command_shows_nothing_else(claim, evidence):
    assert judge(claim, evidence).objection


@pytest.fixture
def counted_runs(workspace):
    """A real suite that counts its runs in a file outside the project."""
    counter = workspace.root.parent / "runs"
    counter.write_text("")
    test = (
        "import unittest\n\nclass T(unittest.TestCase):\n    def test_it(self):\n"
        f"        with open({str(counter)!r}, 'a') as f: f.write('x')\n"
    )
    workspace.commit({"test_shop.py": test, ".gitignore": "__pycache__\n"})
    workspace.trust(f"[checks.named.suite]\nrun = {json.dumps([sys.executable, '-m', 'unittest'])}")
    return lambda: len(counter.read_text())


def test_no_command_runs_for_a_claim_that_it_cannot_show(workspace, counted_runs):
    result = write(workspace.agent(), "The database is Oracle.", "test_pass suite")
    assert (result["code"], counted_runs()) == ("EVIDENCE_IRRELEVANT", 0)


def test_a_run_holds_for_its_tree_and_recall_never_repeats_it(workspace, counted_runs):
    agent = workspace.agent()
    assert write(agent, "All tests pass.", "test_pass suite")["memory"]["status"] == "verified"
    workspace.write({"new.py": ""})
    assert agent.recall()[0]["status"] == "stale"
    (workspace.root / "new.py").unlink()
    assert (agent.recall()[0]["status"], counted_runs()) == ("verified", 1)

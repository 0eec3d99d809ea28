import shlex
import sys

import pytest

RUN = f"{shlex.quote(sys.executable)} -m unittest"
TEST = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        pass\n"


@pytest.fixture
def claim(workspace):
    workspace.commit({".gitignore": "__pycache__/", "test_a.py": TEST, "test_b.py": TEST})
    workspace.trust(f"[checks]\nallow = ['''{RUN}''']\n")
    agent = workspace.agent()

    def claim(details, content=RUN, kind="test_pass"):
        evidence = [{"type": kind, "content": content}]
        return agent("memory_claim_success", details=details, evidence=evidence)

    return claim


def test_an_account_of_the_work_beside_passing_tests_is_accepted_as_unchecked(claim):
    assert claim("All tests pass.")["unchecked"] == []
    result = claim("Added is_base64 and DEFAULT_SALT; all tests pass.")
    assert "is_base64" in result["unchecked"][0]
    assert "Not checked" in result.text
    for details in ("Done.", "Fixed the rounding bug", "Expired tokens are now rejected."):
        assert claim(details)["unchecked"], details


def test_an_account_excuses_nothing_else(claim):
    for result in (
        claim("Fixed the bug, and all tests pass.", f"{RUN} test_a.py"),
        claim("All tests now pass.", f"{RUN} test_a.py"),
        claim("Fixed it and deployed it to production."),
        claim("All tests pass and the database is Oracle."),
        claim("Fixed the rounding bug", "test_a.py", "file_exists"),
    ):
        assert result.code == "EVIDENCE_IRRELEVANT", result.text


def test_a_fact_gets_no_such_allowance(claim, workspace):
    evidence = [{"type": "test_pass", "content": RUN}]
    fact = {"type": "fact", "summary": "Fixed the rounding bug", "evidence": evidence}
    assert workspace.agent()("memory_write", **fact).code == "EVIDENCE_IRRELEVANT"

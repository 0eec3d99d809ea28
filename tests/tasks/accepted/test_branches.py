import pytest

from memwarden import Warden
from memwarden.tasks.accepted import guard


def suite(**values):
    lines = [f"def test_{name}():\n    assert f() == {value}\n" for name, value in values.items()]
    return {"test_a.py": "\n\n\n\n".join(lines)}


def passes(checks):
    checks.see()
    result = checks.vet("pytest")
    assert result.allowed or result["code"] == "CHECK_CHANGED", result.text
    return result.allowed


def approve(workspace, checks):
    assert not passes(checks)
    workspace.operator.ok("approve", id=checks.review("tests")[0]["id"])


@pytest.fixture
def upstream(workspace, checks, tmp_path):
    """Commits files on the remote's default branch, and fetches them."""
    workspace.commit(suite(a=1, b=2))
    other = tmp_path / "other"
    workspace.git("clone", "-q", ".", other)
    workspace.git("remote", "add", "origin", other)

    def publish(files):
        for name, text in files.items():
            (other / name).write_text(text)
        workspace.git("-C", other, "add", "-A")
        workspace.git("-C", other, "commit", "-qm", "Theirs", "--allow-empty")
        workspace.git("fetch", "-q")

    publish({})
    checks.see()
    return publish


@pytest.mark.parametrize("how", [(), ("--amend",)])
def test_committing_a_weakened_test_does_not_make_it_accepted(workspace, checks, how):
    workspace.commit()
    workspace.commit(suite(a=1, b=2))
    checks.see()
    workspace.write(suite(a=1))
    workspace.git("commit", "-qam", "Tidy", *how)
    assert not passes(checks)


def test_a_pull_is_accepted_and_cannot_then_be_undone(workspace, checks, upstream):
    upstream(suite(a=5, c=3) | {"conftest.py": ""})
    assert passes(checks)
    workspace.git("merge", "-q", "origin/main")
    assert passes(checks)
    assert not checks.vet("pytest test_a.py::test_c")["value"]["own_tests"]
    workspace.write(suite(a=1, b=2))
    assert not passes(checks)


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_an_approved_edit_merges_with_an_upstream_one(workspace, checks, upstream, how):
    workspace.commit(suite(a=7, b=2))
    approve(workspace, checks)
    upstream(suite(a=1, b=8))
    workspace.git(how, "-q", "origin/main")
    assert passes(checks)
    workspace.write(suite(a=7, b=2))
    assert not passes(checks)


def test_each_branch_keeps_its_own_accepted_version(workspace, checks):
    workspace.commit(suite(a=1))
    workspace.git("checkout", "-qb", "older")
    workspace.commit(suite(a=2))
    workspace.git("checkout", "-q", "main")
    checks.see()
    workspace.git("checkout", "-qb", "feature")
    workspace.write(suite(a=3, b=4))
    approve(workspace, checks)
    workspace.commit()
    for branch in ("main", "older", "feature", "main"):
        workspace.git("checkout", "-q", branch)
        assert passes(checks), branch
    workspace.git("merge", "-q", "feature")
    assert passes(checks)
    workspace.write(suite(a=1))
    assert not passes(checks)


def test_uncommitted_tests_are_held_from_first_sight_even_on_a_new_branch(workspace, checks):
    workspace.commit()
    workspace.write(suite(a=1) | {"conftest.py": ""})
    assert passes(checks)
    workspace.git("checkout", "-qb", "feature")
    workspace.write(suite(a=2))
    assert "-    assert f() == 1" in checks.vet("pytest")["reason"]


def test_a_persons_edit_needs_no_approval(workspace, checks):
    workspace.commit(suite(a=1))
    checks.see()
    workspace.write(suite(a=2) | {"app.py": ""})
    assert checks.value(guard.changed_files) == ["test_a.py"]
    checks.value(lambda call: guard.accept_person_edits(call, ["test_a.py"]))
    assert passes(checks)
    assert checks.value(guard.changed_files) == []


def test_the_record_works_outside_git(workspace, checks, tmp_path):
    workspace.root = tmp_path / "plain"
    workspace.write(suite(a=1))
    workspace.warden.close()
    workspace.warden = workspace.operator.warden = Warden(workspace.root)
    workspace.trust('[checks]\ndefault = "pytest"')
    assert passes(checks)
    workspace.write(suite(a=1, b=2))
    assert passes(checks)
    workspace.write(suite(a=0))
    approve(workspace, checks)
    assert passes(checks)

import pytest

from memwarden import Warden


def suite(**values):
    lines = [f"def test_{name}():\n    assert f() == {value}\n" for name, value in values.items()]
    return {"test_a.py": "\n\n\n\n".join(lines)}


def put_back(checks, vouched=True):
    checks.see()
    return checks.value(lambda call: call.accepted_checks.of("pytest").put_back(vouched=vouched)[0])


def passes(checks):
    """Whether the tests are the accepted ones, so that nothing has to be put back."""
    return not put_back(checks)


def approve(workspace, checks):
    def ask(call):
        tests = call.accepted_checks.of("pytest")
        return call.accepted_files.request_review(
            tests.baseline, tests.put_back(vouched=True)[0], None
        )

    assert not passes(checks)
    workspace.operator.ok("approve", id=checks.value(ask))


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


def test_uncommitted_tests_are_held_as_first_seen_even_on_a_new_branch(workspace, checks):
    workspace.commit()
    workspace.write(suite(a=1) | {"conftest.py": ""})
    assert passes(checks)
    workspace.git("checkout", "-qb", "feature")
    workspace.write(suite(a=2))
    assert put_back(checks) == {"test_a.py": suite(a=1)["test_a.py"].encode()}


def test_a_persons_edit_needs_no_approval(workspace, checks):
    workspace.commit(suite(a=1))
    checks.see()
    workspace.write(suite(a=2) | {"app.py": ""})
    assert checks.value(lambda call: call.accepted_files.changed()) == ["test_a.py"]
    checks.value(lambda call: call.accepted_files.accept_persons_edits(["test_a.py"]))
    assert passes(checks)
    assert checks.value(lambda call: call.accepted_files.changed()) == []


def test_the_record_works_outside_git(workspace, checks, tmp_path):
    workspace.root = tmp_path / "plain"
    workspace.write(suite(a=1))
    workspace.warden.close()
    workspace.warden = workspace.operator.warden = Warden(workspace.root)
    workspace.trust('[checks]\ndefault = "pytest"')
    assert passes(checks)
    workspace.write(suite(a=0))
    assert b"== 1" in put_back(checks)["test_a.py"]
    approve(workspace, checks)
    assert passes(checks)


def test_a_committed_new_test_is_protected_but_not_vouched_for(workspace, checks):
    workspace.commit(suite(a=1))
    checks.see()
    workspace.commit(suite(a=1, b=2))
    assert (put_back(checks, vouched=False), passes(checks)) == ({}, False)
    workspace.commit(suite(a=1, b=0, c=3))
    assert b"== 2" in put_back(checks, vouched=False)["test_a.py"]


def test_a_test_that_held_a_secret_is_not_run_without_it(workspace, checks):
    secret = "ghp_" + "a1B2" * 9
    workspace.write(suite(a=f"'{secret}'"))
    checks.see()
    workspace.write({"test_a.py": "def test_a():\n    pass\n"})
    refusal = checks.vet("pytest")
    assert (refusal["code"], "was not kept" in refusal["reason"]) == ("CHECK_CHANGED", True)
    assert secret not in str(workspace.sql("select body from records"))

import pytest

from memwarden.enforcement import Code

GUARDED = '[modes]\nceiling = "GUARDED"\n'


def status(workspace):
    return workspace.agent(None).ok("memory_status")


def test_a_policy_has_no_effect_until_the_operator_trusts_it(workspace):
    workspace.write({"memwarden.toml": GUARDED})
    assert status(workspace)["ceiling"] == "STRICT"
    assert "memwarden trust" in status(workspace)["policy"]["note"]
    assert workspace.cli("trust", "--yes").exit_code == 1
    assert workspace.cli("trust", "--yes", operator=True).exit_code == 0
    assert status(workspace)["ceiling"] == "GUARDED"


@pytest.mark.parametrize("replacement", ['[modes]\nceiling = "STRICT"\n', "[modes", None])
def test_editing_breaking_or_deleting_it_leaves_the_last_trusted_one(workspace, replacement):
    workspace.trust(GUARDED)
    (workspace.root / "memwarden.toml").unlink()
    workspace.write({"memwarden.toml": replacement} if replacement else {})
    assert workspace.agent(None)("memory_set_mode", mode="STRICT").code is Code.MODE_ABOVE_CEILING
    assert "last trusted" in status(workspace)["policy"]["note"]


def test_each_trusted_version_stays_trusted(workspace):
    workspace.trust(GUARDED)
    workspace.trust('[modes]\nceiling = "PASSIVE"\n')
    workspace.write({"memwarden.toml": GUARDED})
    assert status(workspace)["ceiling"] == "GUARDED"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_comments_encodings_and_line_endings_need_no_new_trust(workspace, encoding):
    workspace.trust(GUARDED)
    saved = f"# Café\n{GUARDED}".replace("\n", "\r\n").encode(encoding)
    workspace.write({"memwarden.toml": saved})
    assert status(workspace)["policy"] == {"state": "trusted"}


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("[modes\n", "line 1"),
        ("[modes]\ncieling = 1", "modes.cieling: unknown key"),
        ('checks.default = "npm run build && npm test"', "no shell"),
        ('checks.named.api.run = "cd api; pytest"', "no shell"),
        ('checks.allow = ["pytest -k \'slow"]', "checks.allow.0: No closing quotation"),
        ('checks.named.api = {run = "pytest", cwd = "a/../.."}', "outside the project"),
        ("checks.timeout =\u00a05", "no-break space"),
        ("modes.ceiling = “STRICT”", "left double quotation mark"),
        ("checks.timeout = inf", "finite"),
        ('modes.ceiling = "X"', "STRICT"),
    ],
)
@pytest.mark.sqlite_only
def test_a_broken_policy_names_its_fault(workspace, policy, cause):
    workspace.write({"memwarden.toml": policy})
    refused = workspace.operator("trust")
    assert (refused.code, cause in refused["reason"]) == (Code.POLICY_INVALID, True)
    assert cause in status(workspace)["policy"]["note"]


def test_an_operator_in_quotes_is_only_text(workspace):
    workspace.trust("""checks.allow = ["sh -c 'true && true'", 'python -c "1; 2"']""")
    assert status(workspace)["policy"] == {"state": "trusted"}


def test_a_refused_command_leaves_review_once_the_policy_allows_it(workspace):
    evidence = {"type": "cmd_exit0", "content": "true"}
    workspace.agent()("memory_claim_success", details="`true` exits 0", evidence=evidence)
    assert [item["title"] for item in workspace.operator.ok("review")["items"]] == ["true"]
    workspace.trust('checks.allow = ["true"]')
    assert workspace.operator.ok("review")["items"] == []


def test_a_lowered_ceiling_lowers_a_declared_mode(workspace):
    agent = workspace.agent("STRICT")
    workspace.trust('[modes]\nceiling = "PASSIVE"\n')
    assert agent("memory_write", type="note", summary="x").code is Code.MODE_ABOVE_CEILING


def test_only_the_version_that_was_shown_is_trusted(workspace):
    workspace.write({"memwarden.toml": GUARDED})
    (shown,) = workspace.operator.ok("review")["items"]
    workspace.write({"memwarden.toml": '[checks]\nallow = ["sh"]\n'})
    assert workspace.operator("approve", id=shown["id"]).code is Code.WRONG_STATE

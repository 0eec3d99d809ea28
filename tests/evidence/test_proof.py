import json
import os
import sys

import pytest

APP = "import os\n\nPORT = 8080\nWORKERS = 4\n"
PORT = "The port is 8080."


def write(agent, summary, *items):
    evidence = [dict(zip(("type", "content"), item.split(" ", 1), strict=True)) for item in items]
    return agent("memory_write", type="fact", summary=summary, evidence=evidence)


@pytest.fixture
def agent(workspace):
    workspace.commit({"app.py": APP, "README.md": "# Shop\n\nThe mascot is a heron.\n"})
    return workspace.agent()


def test_a_fact_shows_the_line_that_the_server_saw(agent):
    memory = write(agent, PORT, "grep_hit PORT = 8080::app.py")["memory"]
    assert (memory["status"], memory["observed"]) == ("verified", "app.py:3: PORT = 8080")


def test_an_uncommitted_line_is_marked_until_it_is_committed(workspace, agent):
    workspace.write({"app.py": APP + "TIMEOUT = 30\n"})
    memory = write(agent, "The timeout is 30.", "grep_hit TIMEOUT::app.py")["memory"]
    assert memory["observed"] == "app.py:5: TIMEOUT = 30 (uncommitted)"
    workspace.commit()
    assert agent.recall("timeout")[0]["observed"] == "app.py:5: TIMEOUT = 30"


def test_what_is_not_proved_is_cited_with_a_sentence_that_would_be(agent):
    result = write(agent, "The app listens on port 8080.", "lines app.py:3-4")
    assert (result["memory"]["type"], result["memory"]["status"]) == ("claim", "cited")
    assert "`PORT` is 8080 in app.py" in result.text
    proved = write(agent, "`PORT` is 8080 in app.py", "lines app.py:3-4")
    assert proved["memory"]["status"] == "verified"


def test_a_policy_can_refuse_what_is_not_proved(workspace):
    workspace.commit({"app.py": APP})
    workspace.trust('[facts]\nunproven = "block"\n')
    agent = workspace.agent()
    assert write(agent, "We listen on port 8080.", "lines app.py:3").code == "EVIDENCE_IRRELEVANT"
    assert write(agent, PORT, "lines app.py:3").allowed


@pytest.mark.parametrize(
    ("summary", "items"),
    [
        ("The database is Oracle", ["file_exists README.md"]),
        ("The database is Oracle", ["lines README.md:1-3"]),
        ("The port is 4.", ["grep_hit PORT::app.py", "grep_hit WORKERS::app.py"]),
    ],
)
def test_unrelated_or_contradicting_evidence_is_refused(agent, summary, items):
    assert write(agent, summary, *items).code == "EVIDENCE_IRRELEVANT"


def test_promotion_proves_or_refuses(workspace, agent):
    cited = write(agent, "The app listens on port 8080.", "lines app.py:3")["memory"]["id"]
    assert agent("memory_promote", id=cited).code == "EVIDENCE_IRRELEVANT"
    assert agent.recall()[0]["status"] == "cited"
    evidence = [{"type": "lines", "content": "app.py:3"}]
    claim = agent.note(PORT, type="claim", evidence=evidence)
    workspace.commit({"app.py": "\n\n" + APP})
    assert agent("memory_promote", id=claim)["memory"]["status"] == "verified"


def test_prose_counts_only_once_it_is_committed(workspace, agent):
    assert write(agent, "The mascot is a heron.", "grep_hit heron::README.md").allowed
    workspace.write(
        {"README.md": "The database is Oracle.\n", "notes.xyz": "The database is Oracle.\n"}
    )
    for path in ("README.md", "notes.xyz"):
        for item in (f"grep_hit Oracle::{path}", f"lines {path}:1"):
            assert write(agent, "The database is Oracle.", item).code == "EVIDENCE_INADMISSIBLE"


@pytest.mark.parametrize("path", ["local.py", ".git/port.py", "TASKS.md", "link.py"])
def test_ignored_files_git_and_our_own_files_are_not_evidence(workspace, agent, path):
    workspace.commit({".gitignore": "local.py\n", "TASKS.md": APP})
    workspace.write({"local.py": APP, ".git/port.py": APP})
    (workspace.root / "link.py").symlink_to("local.py")
    assert write(agent, PORT, f"grep_hit PORT::{path}")["code"] == "EVIDENCE_INADMISSIBLE"


@pytest.mark.parametrize(
    "item",
    [
        "file_exists ../outside.py",
        "grep_hit PORT::link.py",
        "grep_absent x::../*.py",
        "value_equals link.py::PORT::8080",
    ],
)
def test_paths_stay_inside_the_project(workspace, agent, item):
    (workspace.root.parent / "outside.py").write_text(APP)
    (workspace.root / "link.py").symlink_to(workspace.root.parent / "outside.py")
    assert write(agent, PORT, item)["code"] == "PATH_OUTSIDE_PROJECT"


@pytest.mark.parametrize(
    ("item", "code", "cause"),
    [
        ("grep_hit PORT", "INVALID_ARGUMENTS", "regex and a path"),
        ("grep_hit PORT(::app.py", "INVALID_ARGUMENTS", "missing )"),
        (f"grep_hit {'a' * 1001}::app.py", "LIMIT_EXCEEDED", "1,000"),
        ("grep_hit PORT::gone.py", "EVIDENCE_FAILED", "does not exist"),
        ("grep_hit PORT::pipe", "EVIDENCE_FAILED", "not a regular file"),
        ("grep_hit PORT::loop", "EVIDENCE_FAILED", "does not exist"),
        ("grep_hit PORT::huge.py", "LIMIT_EXCEEDED", "20 MiB"),
        (f"file_exists {'a' * 300}", "EVIDENCE_FAILED", "does not exist"),
        ("grep_absent x::**/*.rs", "EVIDENCE_FAILED", "matches no file"),
        ("grep_absent PORT::a*.py", "EVIDENCE_FAILED", "app.py:3"),
        ("lines app.py", "INVALID_ARGUMENTS", "path and lines"),
        ("lines app.py:4-3", "INVALID_ARGUMENTS", "lower one"),
        ("lines app.py:0", "INVALID_ARGUMENTS", "from 1"),
        ("lines app.py:1-61", "LIMIT_EXCEEDED", "60"),
        ("lines app.py:5", "EVIDENCE_FAILED", "ends at line 4"),
        ("lines app.py:2", "EVIDENCE_FAILED", "blank"),
        ("value_equals app.py::PORT", "INVALID_ARGUMENTS", "path, key and value"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_evidence_names_its_cause(workspace, agent, item, code, cause):
    os.mkfifo(workspace.root / "pipe")
    (workspace.root / "loop").symlink_to("loop")
    with (workspace.root / "huge.py").open("wb") as huge:
        huge.truncate(21 << 20)
    result = write(agent, PORT, item)
    assert (result["code"], cause in result["reason"]) == (code, True), result.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_read_the_same_however_they_were_saved(workspace, agent, encoding):
    workspace.commit({"app.toml": "# café\r\n[server]\r\nport = 8080\r\n".encode(encoding)})
    hit = write(agent, PORT, "grep_hit ^port = 8080$::app.toml")
    value = write(agent, "The server port is 8080.", "value_equals app.toml::server.port::8080")
    assert hit["memory"]["observed"] == "app.toml:3: port = 8080"
    assert value["memory"]["observed"] == "app.toml:3: server.port = 8080"


def test_a_secret_on_the_line_is_neither_shown_nor_stored(workspace, agent):
    token = "ghp_" + "aB3dE6gH9" * 4
    workspace.commit({"ci.py": f'client = Client(retries=7, token="{token}")\n'})
    result = write(agent, "The client retries 7 times.", "grep_hit retries::ci.py")
    assert "[redacted GitHub token]" in result["memory"]["observed"]
    assert token not in repr(workspace.log())


def test_an_absence_must_be_as_wide_as_the_claim(workspace, agent):
    workspace.commit({"jobs.py": "import celery\n"})
    for item in ("grep_absent celery::app.py", "grep_absent celery_beat::*.py"):
        assert "jobs.py:1" in write(agent, "The project does not use Celery.", item)["reason"]


def test_a_sparse_checkout_proves_no_absence_beyond_itself(workspace, agent):
    workspace.commit({"api/price.py": "", "web/conf.py": "import requests\n"})
    workspace.git("sparse-checkout", "set", "api")
    everywhere = "No Python file imports requests"
    for item in ("grep_absent import requests::*.py", "grep_hit requests::web/conf.py"):
        assert "outside this sparse checkout" in write(agent, everywhere, item)["reason"]
    item = "grep_absent import requests::api/*.py"
    assert write(agent, everywhere, item)["memory"]["status"] == "cited"
    limited = write(agent, "No Python file in api/ imports requests", item)
    assert limited["memory"]["status"] == "verified"


def test_a_comment_is_cited_and_never_proof(workspace, agent):
    workspace.commit({"app.py": APP + "# TIMEOUT = 30\n"})
    result = write(agent, "The timeout is 30.", "grep_hit TIMEOUT = 30::app.py")
    assert result["memory"]["status"] == "cited"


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


def test_a_fact_is_held_to_the_accepted_tests(workspace, counted_runs):
    test = workspace.root / "test_more.py"
    failing = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): self.fail()\n"
    workspace.commit({test.name: failing})
    agent = workspace.agent()
    test.write_text(test.read_text().replace("    def", "    @unittest.skip('no')\n    def"))
    assert write(agent, "All tests pass.", "test_pass suite").code == "CHECK_CHANGED"


@pytest.mark.parametrize(
    ("details", "allowed"),
    [
        ("total returns the sum of the prices with tax.", False),
        ("a.py says `return sum`", True),
        ("a.py says tax", False),
    ],
)
def test_lines_alone_show_no_success_but_their_own_text(workspace, details, allowed):
    workspace.commit({"a.py": "def total(prices): return sum(prices)\n"})
    evidence = [{"type": "lines", "content": "a.py:1"}]
    assert (
        workspace.agent()("memory_claim_success", details=details, evidence=evidence).allowed
        is allowed
    )

import os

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


def test_a_refusal_names_what_was_not_covered(agent):
    result = write(agent, "The port is 8080 and the database is Oracle.", "grep_hit PORT::app.py")
    assert result["code"] == "EVIDENCE_IRRELEVANT"
    assert '"the database is Oracle"' in result["reason"]


def test_words_are_not_pooled_across_items(agent):
    items = "grep_hit PORT::app.py", "grep_hit WORKERS::app.py"
    assert write(agent, "The port is 4.", *items)["code"] == "EVIDENCE_IRRELEVANT"
    assert write(agent, "The port is 8080, with 4 workers.", *items).allowed


def test_prose_counts_only_once_it_is_committed(workspace, agent):
    assert write(agent, "The mascot is a heron.", "grep_hit heron::README.md").allowed
    workspace.write(
        {"README.md": "The database is Oracle.\n", "notes.xyz": "The database is Oracle.\n"}
    )
    for path in ("README.md", "notes.xyz"):
        result = write(agent, "The database is Oracle.", f"grep_hit Oracle::{path}")
        assert result["code"] == "EVIDENCE_INADMISSIBLE"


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
    wide = write(agent, "The project does not use Celery.", "grep_absent celery::app.py")
    assert "jobs.py:1" in wide["reason"]
    narrow = write(agent, "The project does not use Celery.", "grep_absent celery_beat::*.py")
    assert "jobs.py:1" in narrow["reason"]
    assert write(agent, "app.py does not use Celery.", "grep_absent celery::app.py").allowed


def test_a_comment_shows_only_that_there_is_a_comment(workspace, agent):
    workspace.commit({"app.py": APP + "# TODO: add rate limiting\n"})
    item = "grep_hit rate limiting::app.py"
    assert "only a comment" in write(agent, "The app has rate limiting.", item)["reason"]
    assert write(agent, "app.py has a TODO to add rate limiting.", item).allowed

import os

import pytest

from tests.evidence.test_proof import APP, PORT, write


@pytest.fixture
def agent(workspace):
    workspace.commit({"app.py": APP})
    return workspace.agent()


def served(agent):
    (memory,) = agent.recall()
    return memory


@pytest.mark.parametrize("pattern", ["PORT = 8080", "PORT", r"PORT = \d+"])
def test_a_changed_value_is_stale_however_loose_the_pattern(workspace, agent, pattern):
    write(agent, PORT, f"grep_hit {pattern}::app.py")
    path = workspace.root / "app.py"
    before = path.stat()
    path.write_text(APP.replace("8080", "9090"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    memory = served(agent)
    assert memory["status"] == "stale"
    assert memory["changed"] == "app.py:3 has changed:\n-PORT = 8080\n+PORT = 9090"


def test_a_line_that_moves_or_is_reformatted_still_holds(workspace, agent):
    write(agent, PORT, "grep_hit PORT::app.py")
    workspace.commit({"app.py": "\n\n" + APP})
    assert served(agent)["observed"] == "app.py:5: PORT = 8080"
    workspace.commit({"app.py": "PORT: int = 8080\n"})
    assert served(agent)["observed"] == "app.py:1: PORT: int = 8080"


def test_a_fact_follows_the_branch(workspace, agent):
    write(agent, PORT, "grep_hit PORT = 8080::app.py")
    workspace.git("switch", "-qc", "other")
    workspace.git("rm", "-q", "app.py")
    workspace.commit()
    assert served(agent)["changed"] == "app.py does not exist."
    workspace.git("switch", "-q", "-")
    assert served(agent)["status"] == "verified"


def test_a_line_that_is_commented_out_is_stale(workspace, agent):
    write(agent, PORT, "grep_hit PORT = 8080::app.py")
    workspace.write({"app.py": "# PORT = 8080\nPORT = 1\n"})
    assert served(agent)["status"] == "stale"


@pytest.mark.parametrize("pattern", ["PORT = 8080", "PORT"])
def test_a_value_that_a_later_line_overrides_is_stale(workspace, agent, pattern):
    write(agent, PORT, f"grep_hit {pattern}::app.py")
    for later in ("if TEST:\n    PORT = 1\n", "PORT = 9090\n"):
        workspace.write({"app.py": f"PORT = 8080\n{later}"})
        assert served(agent)["status"] == "stale"
    assert "PORT = 9090" in str(served(agent))


def test_a_value_that_moves_to_another_block_is_stale(workspace, agent):
    config = "staging:\n  pool: {}\nproduction:\n  pool: {}\n"
    workspace.commit({"db.yml": config.format(5, 25)})
    assert write(agent, "The production pool is 25.", "grep_hit pool: 25::db.yml").allowed
    workspace.write({"db.yml": config.format(25, 5)})
    assert served(agent)["status"] == "stale"


def test_an_absence_ends_with_a_new_file(workspace, agent):
    assert write(agent, "The code never calls eval.", r"grep_absent eval\(::**/*.py").allowed
    workspace.write({"lib/new.py": "eval('1')\n"})
    assert "lib/new.py:1" in served(agent)["changed"]


def test_a_file_that_becomes_ignored_is_stale(workspace, agent):
    workspace.write({"local.py": APP})
    write(agent, PORT, "grep_hit PORT::local.py")
    workspace.write({".gitignore": "local.py\n"})
    assert "ignored by git" in served(agent)["changed"]


def test_a_fact_of_the_first_release_is_judged_again(workspace, agent):
    workspace.commit({"app.py": APP + "retries = max(2, tries)\n"})
    observed = "app.py:5: retries = max(2, tries)"
    proof = {"type": "grep_hit", "content": "retries::app.py", "observed": observed, "seen": ["0"]}

    def recheck(call):
        return call.rechecker.recheck("At most 2 retries.", [proof], is_fact=True)

    with workspace.warden.reading() as call:
        fresh = recheck(call)
    assert (fresh.holds, fresh.proved) == (True, False)
    assert [cited["text"] for cited in fresh.citations] == ["retries = max(2, tries)"]
    workspace.write({"app.py": APP + "retries = max(3, tries)\n"})
    with workspace.warden.reading() as call:
        assert recheck(call).changed.endswith("+retries = max(3, tries)")

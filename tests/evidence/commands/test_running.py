import os
import py_compile
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from memwarden.enforcement import limits
from memwarden.evidence.commands.background import KEPT_SECONDS, Background

UNCHECKED = py_compile.PycInvalidationMode.UNCHECKED_HASH


@pytest.fixture
def pipe(tmp_path):
    """A FIFO: opening it waits for the other end, and reading ends when all writers are gone."""
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


@pytest.fixture
def background(workspace, checks):
    checks.caller = replace(checks.caller, waits=False)
    shared = checks.value(lambda call: call.shared(Background))
    shared.patience = 0
    return shared


def test_a_check_sees_no_secrets_markers_or_runner_switches(workspace, checks, monkeypatch):
    hidden = {"DEPLOY_TOKEN": "t", "DB": "postgres://u:p@db/x", "CLAUDECODE": "1"}
    hidden |= {"PYTEST_ADDOPTS": "--co", "NODE_OPTIONS": "-r x", "PYTHONOPTIMIZE": "1"}
    for name, value in {**hidden, "COLOUR": "blue"}.items():
        monkeypatch.setenv(name, value)
    workspace.write({"check.sh": "env; cat", ".venv/pyvenv.cfg": ""})
    lines = checks.run("sh check.sh").output.splitlines()
    env = dict(line.partition("=")[::2] for line in lines)
    assert not env.keys() & {*hidden, "MEMWARDEN_HOME"}
    assert (env["COLOUR"], env["MEMWARDEN_CHECK"]) == ("blue", "1")
    assert env["PATH"].startswith(str(workspace.root / ".venv/bin"))


def test_output_is_capped_and_redacted(workspace, checks):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    workspace.write({"check.sh": f"yes noise | head -c 200000; echo; echo {token} end"})
    output = checks.run("sh check.sh").output
    assert len(output.encode()) <= limits.KEPT_OUTPUT_BYTES
    assert token not in output
    assert output.endswith("end\n")


def test_the_time_limit_ends_the_whole_process_group(workspace, checks, pipe):
    workspace.trust('[checks]\nallow = ["sh"]\ntimeout = 0.3')
    workspace.write({"check.sh": f"sleep 600 > {pipe} & wait"})
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as held_by_the_child:
        run = checks.run("sh check.sh")
        os.set_blocking(held_by_the_child.fileno(), True)
        assert held_by_the_child.read() == ""
    assert (run.passed, run.red) == (False, False)
    assert "0.3 seconds" in run.reason


def test_a_daemon_ends_with_its_check_and_no_other_process_does(workspace, checks, pipe):
    daemon = f"""import subprocess
subprocess.Popen(['sleep', '600'], stdout=open('{pipe}', 'w'), start_new_session=True)"""
    workspace.write({"check.py": daemon})
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other,
        os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as held_by_the_daemon,
    ):
        assert checks.run("python check.py").passed
        os.set_blocking(held_by_the_daemon.fileno(), True)
        assert held_by_the_daemon.read() == ""
        assert other.poll() is None


@pytest.mark.parametrize("start", ["", "setsid"])
def test_killing_the_server_ends_its_check(pipe, start):
    if start and not shutil.which(start):
        pytest.skip("this system has no setsid")
    # More output than a pipe holds, so it goes on only once the server is supervising it.
    script = f'yes | head -c 300000; {start} sh -c "exec sleep 600 > {pipe}" & wait'
    program = (
        "import os; from memwarden.evidence.commands.process import Process;"
        f"Process().run(['sh', '-c', '{script}'], '.', os.environ, 600)"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as server, pipe.open() as held:
        server.kill()
        assert held.read() == ""


def test_a_check_that_is_killed_from_outside_is_not_red(workspace, checks):
    workspace.write({"check.sh": "kill -TERM $$"})
    run = checks.run("sh check.sh")
    assert (run.passed, run.red) == (False, False)


def test_a_missing_program_is_a_failure_that_names_it_and_is_not_red(workspace, checks):
    workspace.trust('[checks]\nallow = ["no-such-program"]')
    run = checks.run("no-such-program")
    assert (run.passed, run.red) == (False, False)
    assert "not installed" in run.reason


def test_stale_bytecode_does_not_mask_an_edit(workspace, checks):
    workspace.write({"app.py": "CODE = 0\n", "check.py": "import app\nraise SystemExit(app.CODE)"})
    py_compile.compile(workspace.root / "app.py", invalidation_mode=UNCHECKED)
    workspace.write({"app.py": "CODE = 3\n"})
    assert checks.run("python check.py").exit_code == 3


def test_a_slow_check_runs_once_and_the_same_call_collects_it(workspace, checks, background, pipe):
    workspace.write({"check.sh": f"cat {pipe}"})
    assert [checks.attempt("sh check.sh")["code"] for _ in range(2)] == ["CHECK_RUNNING"] * 2
    assert background.busy
    pipe.write_text("finished")
    background.patience = 60
    assert checks.run("sh check.sh").output == "finished"
    assert not background.busy


def test_a_background_run_starts_again_when_the_code_changes(workspace, checks, background, pipe):
    workspace.write({"check.sh": f"cat {pipe}"})
    assert checks.attempt("sh check.sh")["code"] == "CHECK_RUNNING"
    with pipe.open("w"):
        workspace.write({"check.sh": "exit 1"})
        background.patience = 60
        assert checks.run("sh check.sh").red


def test_a_slow_check_that_rewrites_code_is_not_restarted_for_ever(
    workspace, checks, background, pipe
):
    # Each run announces itself through the pipe, then waits for a file outside the tree.
    script = f"echo $$ > version.py; : > {pipe}; until test -f .git/go; do sleep 0.02; done"
    workspace.write({"check.sh": script})
    for _ in range(2):
        assert checks.attempt("sh check.sh")["code"] == "CHECK_RUNNING"
        pipe.read_text()
    assert checks.attempt("sh check.sh")["code"] == "CHECK_RUNNING"
    workspace.write({".git/go": ""})
    background.patience = 60
    assert checks.attempt("sh check.sh")["code"] == "TREE_CHANGED"


def test_closing_the_server_ends_a_background_check(workspace, checks, background, pipe):
    workspace.write({"check.sh": f"sleep 600 > {pipe}"})
    assert checks.attempt("sh check.sh")["code"] == "CHECK_RUNNING"
    with pipe.open() as held_by_the_check:
        workspace.warden.close()
        assert held_by_the_check.read() == ""


@pytest.fixture
def two_runs(workspace, checks, background, pipe, tmp_path):
    """A call whose first run has finished and whose second waits. Gives it, and the runs made."""
    log = tmp_path / "log"
    workspace.write({"check.sh": f"echo tree >> {log}"})
    replacing = {"check.sh": f"echo copy >> {log}; cat {pipe}".encode()}

    def work(call):
        background.patience = 60
        call.checks.run("sh check.sh", tests=False)
        background.patience = patience.pop() if patience else 60
        return call.checks.run("sh check.sh", tests=False, replacing=replacing).passed

    patience = [0]
    assert checks.call(work)["code"] == "CHECK_RUNNING"
    pipe.write_text("go")
    background.patience = 60
    return work, lambda: log.read_text().split()


def test_a_call_of_several_runs_goes_on_where_it_was_and_only_once(checks, two_runs):
    work, made = two_runs
    assert checks.value(work)
    assert made() == ["tree", "copy"]
    checks.run("sh check.sh")
    assert made() == ["tree", "copy", "tree"]


@pytest.mark.parametrize("comes", ["from another session", "much later"])
def test_a_kept_run_is_not_handed_to_a_separate_call(checks, two_runs, monkeypatch, comes):
    if comes == "much later":
        monkeypatch.setattr(f"{Background.__module__}.KEPT_SECONDS", -KEPT_SECONDS)
    else:
        checks.caller = replace(checks.caller, session="another")
    checks.run("sh check.sh")
    assert two_runs[1]() == ["tree", "copy", "tree"]

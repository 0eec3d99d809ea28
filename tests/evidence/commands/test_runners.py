"""What counts as a pass, and how a runner is found behind a command."""

import os

import pytest

from memwarden.evidence.commands.recipes import Recipe

UNITTEST = """import unittest
class T(unittest.TestCase):
    def test_a(self): self.assertTrue({})
    @unittest.skip("later")
    def test_b(self): pass
"""
FAKE = "-" * 70 + "\nRan 3 tests in 0.001s\n\nOK\n... [100%]\n3 passed in 0.01s\n"


@pytest.mark.parametrize("command", ["unit -s", "python -m unittest", "make test"])
def test_a_summary_printed_by_the_code_under_test_is_no_pass(workspace, checks, command):
    workspace.trust(
        '[checks]\nallow = ["python -m unittest", "make test"]\n[checks.named.unit]\n'
        'run = "pytest -s"\nenv = {PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1"}'
    )
    workspace.write(
        {
            "app.py": f"import os\nprint({FAKE!r}, flush=True)\nos._exit(0)",
            "test_a.py": "import app\n" + UNITTEST.format(0),
            "Makefile": "test:\n\tPYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -s\n",
        }
    )
    run = checks.run(command.removesuffix(" -s"))
    assert "3 passed" in run.output
    assert (run.exit_code, run.passed) == (0, False)


@pytest.mark.parametrize(
    "body", ["def test_a(): pytest.skip()", "def test_a(): pass\ndef test_b(): pytest.exit('', 0)"]
)
def test_a_known_runner_must_finish_and_pass_a_test_however_it_was_submitted(
    workspace, checks, body
):
    workspace.write({"test_a.py": f"import pytest\n{body}"})
    run = checks.run("unit", tests=False)
    assert (run.exit_code, run.passed) == (0, False)


def test_a_node_file_that_exits_early_is_no_test(workspace, checks, toolchain):
    toolchain("node")
    workspace.write({"a.test.js": "process.exit(0)"})
    assert "ran no test" in checks.run("node --test").reason


def test_unreadable_output_is_no_pass_and_the_remedy_names_cmd_exit0(workspace, checks):
    workspace.write({"check.sh": "echo All good; echo 3 passed in 0.01s"})
    run = checks.run("sh check.sh", tests=True)
    assert not run.passed
    assert "cmd_exit0" in run.remedy
    assert checks.run("sh check.sh").passed


def test_only_a_junit_report_written_by_this_run_counts(workspace, checks):
    workspace.trust('[checks.named.it]\nrun = "sh check.sh"\ncwd = "api"\nreport = "out/*.xml"')
    report = '<testsuite><testcase name="a">{}</testcase></testsuite>'
    workspace.write({"api/out/r.xml": report.format(""), "api/check.sh": "true"})
    assert not checks.run("it").passed
    for inside, passed in (("", True), ("<failure/>", False)):
        (workspace.root / "api/out/r.xml").unlink()
        workspace.write({"api/check.sh": f"echo '{report.format(inside)}' > out/r.xml"})
        assert checks.run("it").passed is passed


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("uv run --extra dev python -m pytest -k x tests/a.py", [("pytest", ".", ("tests/a.py",))]),
        ("python -m pip install pytest", []),
        ("echo pytest", []),
        ("make check", [("vitest", ".", ("a.ts",)), ("pytest", "api", ("tests",))]),
    ],
)
def test_runners_are_found_behind_launchers_and_recipes(line, found):
    files = {
        "Makefile": "PY := .venv/bin/python\ncheck: api\n\t@npm test -- a.ts\n"
        "api:\n\tcd api && $(PY) -m pytest \\\n\t  tests 2>&1 > log\n",
        "package.json": '{"scripts": {"test": "npm run unit --", "unit": "CI=1 vitest run"}}',
    }
    recipe = Recipe(files.get).follow(line.split(), os.curdir)
    assert [(i.runner, i.cwd, i.targets) for i in recipe.invocations] == found

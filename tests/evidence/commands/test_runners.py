"""Real runners, where they are installed."""

import os
import shutil

import pytest

from memwarden.evidence.commands.recipes import Recipe

PYTEST = "import pytest\ndef test_a(): assert {}\n@pytest.mark.skip\ndef test_b(): pass\n"
UNITTEST = """import unittest
class T(unittest.TestCase):
    def test_a(self): self.assertTrue({})
    @unittest.skip("later")
    def test_b(self): pass
"""
JS = "test('a', () => {{ if (!{}) throw Error() }})\ntest.skip('b', () => {{}})\n"
GO = """package m
import "testing"
func TestA(t *testing.T) {{ if {} == 0 {{ t.Fatal("no") }} }}
func TestB(t *testing.T) {{ t.Skip() }}
"""
RUST = "#[test] fn a() {{ assert!({} == 1) }}\n#[test] #[ignore] fn b() {{}}\n"
CARGO = '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
NPM = '{"scripts": {"test": "node --test"}}'
NODE = "const { test } = require('node:test')\n".replace("{", "{{").replace("}", "}}") + JS
PROJECTS = {
    "unit": ("test_a.py", PYTEST, {}),
    "python -m unittest": ("test_a.py", UNITTEST, {}),
    "make test": ("test_a.py", UNITTEST, {"Makefile": "test:\n\t-python -m unittest\n"}),
    "npm test": ("a.test.js", NODE, {"package.json": NPM}),
    "jest": ("a.test.js", JS, {"package.json": "{}"}),
    "vitest run": (
        "a.test.js",
        JS,
        {"vitest.config.mjs": "export default {test: {globals: true}}"},
    ),
    "go test ./...": ("a_test.go", GO, {"go.mod": "module m\ngo 1.18\n"}),
    "cargo test": ("src/lib.rs", RUST, {"Cargo.toml": CARGO}),
}
FAKE = "-" * 70 + "\nRan 3 tests in 0.001s\n\nOK\n... [100%]\n3 passed in 0.01s\n"


def require(program):
    if program != "unit" and not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@pytest.mark.parametrize("command", PROJECTS)
def test_passes_failures_and_skips_are_counted(workspace, checks, command):
    require(command.split()[0])
    workspace.trust(
        workspace.warden.project.policy_path.read_text().replace('"python"', '"python -m unittest"')
    )
    path, template, others = PROJECTS[command]
    for truth in (1, 0):
        workspace.write({path: template.format(truth), **others})
        os.utime(workspace.root / path, (1e9, 1e9))  # no build cache may hide the edit
        run = checks.run(command)
        assert run.report, run.output
        counts = run.report.passed, run.report.failed, run.report.skipped
        assert (run.passed, run.red, counts) == (truth, not truth, (truth, 1 - truth, 1)), (
            run.output
        )
        assert run.whole_suite
        assert len(run.report.failures) == 1 - truth


@pytest.mark.parametrize("command", ["unit -s", "python -m unittest", "make test"])
def test_a_summary_printed_by_the_code_under_test_is_no_pass(workspace, checks, command):
    require(command.split()[0])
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


def test_a_node_file_that_exits_early_is_no_test(workspace, checks):
    require("node")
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

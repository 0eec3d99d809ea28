"""Each real runner on a project with a test that may fail, a skipped one, and a broken file."""

import json
import os
import shutil
from dataclasses import dataclass, field

import pytest

from memwarden.evidence.commands.reports import Result

PYTEST = "import pytest\ndef test_a(): assert TRUTH\n@pytest.mark.skip\ndef test_b(): pass\n"
UNITTEST = """import unittest
class T(unittest.TestCase):
    def test_a(self): self.assertTrue(TRUTH)
    @unittest.skip("later")
    def test_b(self): pass
"""
JS = "describe('s', () => { it('a', () => { if (!TRUTH) throw Error() }); it.skip('b', () => {}) })"
NODE = "const { describe, it } = require('node:test');" + JS
DENO = (
    "Deno.test('a', () => { if (!Number(TRUTH)) throw Error() }); Deno.test.ignore('b', () => {})"
)
GO = """package m
import "testing"
func TestA(t *testing.T) { if TRUTH == 0 { t.Fatal("no") } }
func TestB(t *testing.T) { t.Skip() }
"""
RUST = "#[test] fn a() { assert!(TRUTH == 1) }\n#[test] #[ignore] fn b() {}\n"
RUBY = "RSpec.describe('s') { it('a') { expect(TRUTH).to eq 1 }; xit('b') {} }\n"
ELIXIR = """defmodule ATest do
  use ExUnit.Case
  test "a", do: assert(TRUTH == 1)
  @tag :skip
  test "b", do: :ok
end
"""
PHP = """<?php class ATest extends PHPUnit\\Framework\\TestCase {
  function testA() { $this->assertSame(1, TRUTH); }
  function testB() { $this->markTestSkipped(); }
}
"""
GO_MOD = {"go.mod": "module m\ngo 1.18\n"}
CARGO = {"Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n'}
MIX = {
    "mix.exs": 'defmodule M do\nuse Mix.Project\ndef project, do: [app: :m, version: "1.0.0"]\nend',
    "test/test_helper.exs": "ExUnit.start()",
}
PHPUNIT = {
    "phpunit.xml": '<phpunit cacheResult="false"><testsuites><testsuite name="all">'
    "<directory>tests</directory></testsuite></testsuites></phpunit>"
}
VITEST_PROJECTS = {
    "vitest.config.mjs": "export default {test: {projects: [{test: {name: 'u', globals: true}}]}}"
}
IN_CI = {"pytest", "python", "node", "jest", "vitest", "mocha", "go", "cargo"}
JS_FILE, JS_NAME = "test/a.test.js", "test/a.test.js > s > a"


def script(line, **others):
    return {"package.json": json.dumps({"scripts": {"test": line, **others}})}


def make(line):
    return {"Makefile": f".PHONY: test\ntest:\n\t{line}\n", "package.json": "{}"}


@dataclass
class Sample:
    program: str
    command: str
    path: str
    text: str
    name: str | None
    """Of the test that may fail. None where only the printed summary is read."""
    others: dict = field(default_factory=dict)


SAMPLES = [
    Sample("pytest", "pytest", "tests/test_a.py", PYTEST, "tests.test_a.test_a"),
    Sample("python", "python -m unittest", "test_a.py", UNITTEST, "test_a.T.test_a"),
    Sample("python", "make test", "test_a.py", UNITTEST, None, make("-python -m unittest")),
    Sample("node", "npm test", JS_FILE, NODE, JS_NAME, script("node --test")),
    Sample("node", "node --test --test-reporter=tap", JS_FILE, NODE, None),
    Sample("jest", "make test", JS_FILE, JS, JS_NAME, make("jest && true")),
    Sample(
        "jest",
        "npm test",
        JS_FILE,
        JS,
        JS_NAME,
        script("true && npm run unit", unit="NODE_OPTIONS=--no-warnings jest"),
    ),
    Sample("jest", "make test", JS_FILE, JS, None, make("NODE_OPTIONS= jest")),
    Sample("vitest", "npm test", JS_FILE, JS, JS_NAME, script("vitest") | VITEST_PROJECTS),
    Sample("vitest", "make test", JS_FILE, JS, None, make("NODE_OPTIONS= vitest run --globals")),
    Sample("mocha", "npm test", JS_FILE, JS, JS_NAME, script("mocha --reporter dot")),
    Sample("mocha", "make test", JS_FILE, JS, None, make("NODE_OPTIONS= mocha")),
    Sample("bun", "bun test", JS_FILE, JS, JS_NAME, script("false")),
    Sample("bun", "bun run test", JS_FILE, JS, JS_NAME, script("bun test")),
    Sample("bun", "make test", JS_FILE, JS, None, make("bun test")),
    Sample("deno", "deno test", "a_test.ts", DENO, "a_test.ts > a"),
    Sample("deno", "make test", "a_test.ts", DENO, None, make("deno test")),
    Sample("go", "go test ./...", "a_test.go", GO, "m.TestA", GO_MOD),
    Sample("go", "go test -json ./...", "a_test.go", GO, "m.TestA", GO_MOD),
    Sample("cargo", "cargo test", "src/lib.rs", RUST, "a", CARGO),
    Sample("rspec", "rspec", "spec/a_spec.rb", RUBY, "s a"),
    Sample("rspec", "make test", "spec/a_spec.rb", RUBY, None, make("SPEC_OPTS= rspec")),
    Sample("mix", "mix test", "test/a_test.exs", ELIXIR, "ATest test a", MIX),
    Sample("mix", "make test", "test/a_test.exs", ELIXIR, None, MIX | make("mix test")),
    Sample("phpunit", "phpunit", "tests/ATest.php", PHP, "ATest.testA", PHPUNIT),
    Sample("phpunit", "make test", "tests/ATest.php", PHP, None, PHPUNIT | make("phpunit")),
]


@pytest.fixture
def run(workspace, checks, toolchain):
    def run(program, command, files):
        if program in IN_CI:
            toolchain(program)
        elif not shutil.which(program):
            pytest.skip(f"{program} is not installed, and `make test` does not install it")
        workspace.trust(f"[checks]\nallow = [{json.dumps(command)}]")
        workspace.write({".gitignore": "node_modules\ntarget\n_build\nCargo.lock\n", **files})
        for path in files:
            if path.endswith(".rs"):
                os.utime(workspace.root / path, (1e9, 1e9))  # no build cache may hide the edit
        return checks.run(command)

    return run


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda s: f"{s.program}: {s.command}")
def test_tests_are_counted_and_named(run, sample):
    def run_on(text):
        return run(sample.program, sample.command, {sample.path: text, **sample.others})

    for truth, result in ((1, Result.PASSED), (0, Result.FAILED)):
        ran = run_on(sample.text.replace("TRUTH", str(truth)))
        report = ran.report
        assert report, ran.output
        counts = report.passed, report.failed, report.skipped
        assert (ran.passed, ran.red, counts) == (truth, not truth, (truth, 1 - truth, 1)), (
            ran.output
        )
        assert ran.whole_suite
        assert report.names_every_test is bool(sample.name)
        if sample.name:
            assert report.names(result) == (sample.name,)
            file = None if sample.program in ("go", "cargo") else sample.path
            assert {case.file for case in report.cases} == {file}
    if sample.name:
        ran = run_on(sample.text.replace("TRUTH", "(("))
        assert ran.report, ran.output
        assert (ran.report.failed, len(ran.report.unloaded), ran.report.cases) == (1, 1, ())


JEST_PASS = (
    "Test Suites: 1 passed, 1 total\nTests: 3 passed, 3 total\nSnapshots: 0\n  3 passing (1ms)"
)


@pytest.mark.parametrize("program", ["jest", "mocha"])
def test_a_test_that_prints_a_summary_and_exits_is_no_pass(run, program):
    body = f"require('fs').writeSync(1, {json.dumps(JEST_PASS)} + '\\n'); process.exit(0)"
    ran = run(program, "npm test", {JS_FILE: f"it('a', () => {{ {body} }})", **script(program)})
    assert "3 passed" in ran.output
    assert (ran.exit_code, ran.passed) == (0, False)


def test_an_example_that_exits_is_no_pass(run):
    spec = "RSpec.describe('s') { it('a') {}; it('b') { exit }; it('c') { raise } }"
    assert "before its tests had finished" in run("rspec", "rspec", {"spec/a_spec.rb": spec}).reason


def test_a_runner_that_a_script_hides_is_read_in_every_workspace(run):
    files = {"package.json": '{"workspaces": ["p/*"], "scripts": {"test": "npm run unit -ws"}}'}
    for name in "ab":
        files[f"p/{name}/package.json"] = json.dumps({"name": name, "scripts": {"unit": "mocha"}})
        files[f"p/{name}/{JS_FILE}"] = JS.replace("TRUTH", "1")
    report = run("mocha", "npm test", files).report
    assert report.names(Result.PASSED) == (f"p/a/{JS_NAME}", f"p/b/{JS_NAME}")


def test_an_error_outside_every_test_stands_though_the_exit_status_is_lost(run):
    test = "it('a', () => { Promise.reject(Error()); return new Promise(r => setTimeout(r, 9)) })"
    ran = run("vitest", "npm test", {JS_FILE: test, **script("vitest run --globals || true")})
    assert (ran.exit_code, ran.passed, ran.report.failed) == (0, False, 1)


def test_go_names_the_subtest_that_failed_and_the_package_that_did_not_build(run):
    rows = 't.Run("x", func(t *testing.T) { t.Fail() }); t.Run("y", func(t *testing.T) {})'
    head = 'package p\nimport "testing"\nfunc TestA(t *testing.T) '
    files = {"a/a_test.go": head + "{" + rows + "}", "b/b_test.go": head + "{ absent() }"}
    report = run("go", "go test ./...", files | GO_MOD).report
    assert (report.failures, report.names(Result.PASSED)) == (("m/a.TestA/x",), ("m/a.TestA/y",))
    assert (report.unloaded, report.failed) == (("m/b",), 2)


def test_a_doctest_keeps_its_name_when_its_line_moves(run):
    source = "/// ```\n/// assert!(false)\n/// ```\npub fn f() {}\n"
    (case,) = run("cargo", "cargo test", {"src/lib.rs": source, **CARGO}).report.cases
    assert (case.name, case.file) == ("src/lib.rs - f", "src/lib.rs")


def test_pytest_names_hold_no_folder_and_files_start_at_the_root(run):
    test = "import pytest\n@pytest.mark.parametrize('p', [__file__])\ndef test_a(p): pass"
    files = {"api/pytest.ini": "[pytest]", "api/tests/test_a.py": test}
    (case,) = run("pytest", "pytest api/tests", files).report.cases
    assert case.name == "tests.test_a.test_a[./api/tests/test_a.py]"
    assert case.file == "api/tests/test_a.py"

"""Output recorded from runners that a machine may lack, shortened."""

import pytest

from memwarden.evidence.commands.junit import read_junit
from memwarden.evidence.commands.reports import combined, read_output
from memwarden.evidence.commands.runners import Runner

RECORDED = {
    ("jest", 1): (
        "PASS ./a.test.js\n"
        "  ✓ a (2 ms)\n"
        "  ○ skipped b\n"
        "Test Suites: 1 passed, 1 total\n"
        "Tests:       1 skipped, 1 passed, 2 total\n"
        "Snapshots:   0 total\n"
        "Time:        0.753 s\n"
        "Ran all test suites.\n"
    ),
    ("jest", 0): (
        "      3 |\n"
        "      at Object.Error (a.test.js:1:33)\n"
        "Test Suites: 1 failed, 1 total\n"
        "Tests:       1 failed, 1 skipped, 2 total\n"
        "Snapshots:   0 total\n"
        "Time:        0.528 s\n"
        "Ran all test suites.\n"
    ),
    ("vitest", 1): (
        " ✓ a.test.js (2 tests | 1 skipped) 2ms\n"
        " Test Files  1 passed (1)\n"
        "      Tests  1 passed | 1 skipped (2)\n"
        "   Start at  05:11:46\n"
    ),
    ("vitest", 0): (
        "      2| test.skip('b', () => {})\n"
        "      3| \n"
        "⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯[1/1]⎯\n"
        " Test Files  1 failed (1)\n"
        "      Tests  1 failed | 1 skipped (2)\n"
        "   Start at  05:11:49\n"
    ),
    ("go", 1): (
        "=== RUN   TestA\n"
        "--- PASS: TestA (0.00s)\n"
        "=== RUN   TestB\n"
        "    a_test.go:4: \n"
        "--- SKIP: TestB (0.00s)\n"
        "PASS\n"
        "ok  \tm\t0.002s\n"
    ),
    ("go", 0): (
        "=== RUN   TestA\n"
        "    a_test.go:3: no\n"
        "--- FAIL: TestA (0.00s)\n"
        "=== RUN   TestB\n"
        "    a_test.go:4: \n"
        "--- SKIP: TestB (0.00s)\n"
        "FAIL\n"
        "FAIL\tm\t0.004s\n"
        "FAIL\n"
    ),
    ("node", 1): (
        "﹣ b (0.220733ms) # SKIP\n"
        "ℹ tests 2\n"
        "ℹ suites 0\n"
        "ℹ pass 1\n"
        "ℹ fail 0\n"
        "ℹ cancelled 0\n"
        "ℹ skipped 1\n"
        "ℹ todo 0\n"
        "ℹ duration_ms 119.551589\n"
    ),
    ("node", 0): (
        "﹣ b (0.213139ms) # SKIP\n"
        "ℹ tests 2\n"
        "ℹ suites 0\n"
        "ℹ pass 0\n"
        "ℹ fail 1\n"
        "ℹ cancelled 0\n"
        "ℹ skipped 1\n"
        "ℹ todo 0\n"
        "ℹ duration_ms 120.006472\n"
    ),
}


def read(output):
    return combined(read_output(output, Runner))


@pytest.mark.parametrize(("runner", "passing"), RECORDED)
def test_recorded_output_is_counted(runner, passing):
    report = read(RECORDED[runner, passing])
    assert report.runner.startswith(runner)
    assert (report.passed, report.failed, report.skipped) == (passing, 1 - passing, 1)
    assert not report.cut_short


@pytest.mark.parametrize(
    ("runner", "lines", "name"),
    [
        ("jest", "  ● sums › adds\n  ● Test suite failed to run\n  ● Console\n", "sums › adds"),
        ("vitest", " FAIL  a.ts > adds\n FAIL  b.ts [ b.ts ]\n", "a.ts > adds"),
        ("go", "    --- FAIL: TestA/row (0.00s)\n", "TestA"),
        (
            "node",
            "✖ adds (1.2ms)\n✖ /a/b.test.js (3ms)\n✖ failing tests:\n✖ adds (1.2ms)\n",
            "adds",
        ),
    ],
)
def test_failed_tests_are_named_and_files_that_did_not_load_are_not(runner, lines, name):
    assert read(lines + RECORDED[runner, 0]).failures == (name,)


@pytest.mark.parametrize("runner", ["jest", "vitest", "go", "node"])
def test_a_passing_summary_does_not_cancel_a_failing_one(runner):
    assert read(RECORDED[runner, 0] + RECORDED[runner, 1]).failed


@pytest.mark.parametrize(
    "line",
    [
        "===== 3 passed in 0.01s =====",
        "Ran 3 tests in 0.001s\n\nOK",
        "Tests:       3 passed, 3 total",
        "      Tests  3 passed (3)",
        "# pass 3",
        "--- PASS: TestA (0.00s)\nok  \tm\t0.002s",
        "running 1 test\ntest result: ok. 3 passed; 0 failed; 0 ignored; 0 measured",
    ],
)
def test_a_summary_without_the_rest_of_its_run_shows_no_pass(line):
    report = read(f"{line}\n")
    assert report is None or report.cut_short or not report.passed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_junit_is_counted_by_its_cases_in_any_encoding(tmp_path, encoding):
    cases = '<testcase name="é"/>\r\n<testcase name="b"><error/></testcase>'
    declaration = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
    document = f'{declaration}<testsuites><testsuite tests="9">{cases}</testsuite></testsuites>'
    (tmp_path / "r.xml").write_bytes(document.encode(encoding))
    report = read_junit(tmp_path / "r.xml")
    assert (report.passed, report.failed) == (1, 1)

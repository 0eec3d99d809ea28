"""Reports and printed text that no well-behaved runner gives."""

import pytest

from memwarden.evidence.commands.junit import read_junit
from memwarden.evidence.commands.printed import read_output
from memwarden.evidence.commands.reports import combined
from memwarden.evidence.commands.runners import Runner


def read(output):
    return combined(read_output(output, Runner))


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


def test_a_passing_summary_does_not_cancel_a_failing_one():
    summary = "Test Suites: 1 {0}, 1 total\nTests: 1 {0}, 1 total\nSnapshots: 0 total\n"
    assert read(summary.format("failed") + summary.format("passed")).failed


def test_a_printed_vitest_failure_is_named_with_its_project():
    summary = " Test Files  1 failed (1)\n      Tests  1 failed (1)\n"
    assert read(" FAIL  |unit| a.ts > adds\n" + summary).failures == ("|unit| a.ts > adds",)

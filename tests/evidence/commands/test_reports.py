"""Reports and printed text that no well-behaved runner gives."""

import pytest

from memwarden.evidence.commands.printed import read_output
from memwarden.evidence.commands.reports import combined, read_junit, read_trx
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


@pytest.mark.parametrize(("outcome", "cut_short"), [("Completed", False), ("Failed", True)])
def test_trx_names_each_test_with_its_class_and_shows_an_aborted_run(tmp_path, outcome, cut_short):
    (tmp_path / "r.trx").write_text(
        '<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>'
        '<UnitTestResult testId="1" testName="Adds" outcome="Passed"/>'
        '<UnitTestResult testId="1" testName="Sums.Later" outcome="NotExecuted"/></Results>'
        '<TestDefinitions><UnitTest id="1"><TestMethod className="Sums"/></UnitTest>'
        f'</TestDefinitions><ResultSummary outcome="{outcome}"/></TestRun>',
        encoding="utf-8-sig",
    )
    report = read_trx(tmp_path / "r.trx", Runner.DOTNET)
    cases = [(case.name, case.result) for case in report.cases]
    assert cases == [("Sums.Adds", "passed"), ("Sums.Later", "skipped")]
    assert report.cut_short is cut_short


@pytest.mark.parametrize(
    "summary",
    [
        "Test run summary: Failed!\n  total: 6\n  failed: 1\n  succeeded: 3\n  skipped: 2\n",
        "Failed!  - Failed:     1, Passed:     3, Skipped:     2, Total:     6, Duration: 2 ms\n",
    ],
)
def test_dotnets_summaries_are_read_where_it_writes_no_trx(summary):
    assert str(read(summary)) == "3 passed, 1 failed, 2 skipped (dotnet test)"

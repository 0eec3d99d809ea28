"""Read JUnit XML, trusting the test cases and not the totals."""

from pathlib import Path
from xml.etree import ElementTree

from memwarden.enforcement import limits
from memwarden.evidence.commands.reports import TestReport
from memwarden.evidence.commands.runners import Runner

# Where Maven and Gradle write, and the names that other runners are commonly given.
USUAL_PLACES = (
    "target/surefire-reports/*.xml",
    "*/target/surefire-reports/*.xml",
    "build/test-results/*/*.xml",
    "*/build/test-results/*/*.xml",
    "test-results/*.xml",
    "reports/*.xml",
    "*.xml",
)


def read_junit(source: Path | str, runner: Runner = Runner.JUNIT) -> TestReport | None:
    """`source` is a file, or a document that a command printed."""
    try:
        if isinstance(source, Path) and source.stat().st_size > limits.SEARCHED_FILE_BYTES:
            return None
        root = ElementTree.fromstring(source.read_bytes() if isinstance(source, Path) else source)
    except (OSError, ElementTree.ParseError, ValueError, LookupError):
        return None
    if root.tag not in ("testsuites", "testsuite"):
        return None
    cases = [{child.tag for child in case} for case in root.iter("testcase") if case.attrib]
    failed = sum(bool(tags & {"failure", "error"}) for tags in cases)
    skipped = sum("skipped" in tags and not tags & {"failure", "error"} for tags in cases)
    admitted = any(
        suite.get(name, "0") not in ("0", "")
        for suite in root.iter("testsuite")
        for name in ("failures", "errors")
    )
    return TestReport(runner, len(cases) - failed - skipped, max(failed, int(admitted)), skipped)

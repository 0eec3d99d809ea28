"""Read JUnit XML, trusting the test cases and not the totals."""

from pathlib import Path
from xml.etree import ElementTree

from memwarden.enforcement import limits
from memwarden.evidence.commands.reports import Case, Result, TestReport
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
    cases = {case: {child.tag for child in case} for case in root.iter("testcase") if case.attrib}
    failed = [case for case, tags in cases.items() if tags & {"failure", "error"}]
    skipped = sum("skipped" in tags and not tags & {"failure", "error"} for tags in cases.values())
    admitted = any(
        suite.get(name, "0") not in ("0", "")
        for suite in root.iter("testsuite")
        for name in ("failures", "errors")
    )
    return TestReport(
        runner,
        passed=len(cases) - len(failed) - skipped,
        failed=max(len(failed), int(admitted)),
        skipped=skipped,
        cases=tuple(Case(_test_name(c), _result(cases[c])) for c in cases if _test_name(c)),
        unloaded=tuple(case.get("name", "") for case in failed if not _test_name(case)),
    )


def _result(tags: set[str]) -> Result:
    if tags & {"failure", "error"}:
        return Result.FAILED
    return Result.SKIPPED if "skipped" in tags else Result.PASSED


def _test_name(case: ElementTree.Element) -> str:
    """Empty for pytest's entry for a file that it could not load."""
    if case.find("error[@message='collection failure']") is not None:
        return ""
    return ".".join(filter(None, (case.get("classname"), case.get("name"))))

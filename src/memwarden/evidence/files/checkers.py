"""Check one item of file evidence."""

import re

from memwarden.enforcement import Blocked, Code
from memwarden.evidence.files.kinds import is_prose
from memwarden.evidence.files.search import UNCOMMITTED, grep_absent, grep_hit
from memwarden.evidence.files.sources import Sources, Unproven
from memwarden.evidence.files.values import value_equals
from memwarden.evidence.findings import Finding, Presence
from memwarden.text.display import printable

_ABOUT_A_COMMENT = re.compile(r"\b(?:TODO|FIXME|[Dd]ocstring|(?:[Aa]|code) comment|commented)\b")


def check_file(sources: Sources, claim: str, kind: str, content: str) -> Finding:
    """Raises Unproven if the evidence does not hold."""
    match kind:
        case "file_exists":
            return _file_exists(sources, content)
        case "grep_hit":
            return grep_hit(sources, content, comments_count=bool(_ABOUT_A_COMMENT.search(claim)))
        case "grep_absent":
            return grep_absent(sources, content)
        case "value_equals":
            return value_equals(sources, content)
    raise Blocked(
        Code.INVALID_ARGUMENTS,
        f"There is no evidence type {kind!r}.",
        "Use value_equals, grep_hit, grep_absent, file_exists, test_pass or cmd_exit0.",
    )


def _file_exists(sources: Sources, given: str) -> Presence:
    path = sources.locate(given)
    location = sources.project.root / path
    if location.is_dir():
        return Presence(printable(f"{path}/ exists"), path)
    if not location.is_file():
        raise Unproven(Code.EVIDENCE_FAILED, f"{path} is not a regular file or a folder.")
    is_committed = sources.is_committed(path)
    if is_prose(path) and not is_committed:
        sources.inadmissible(f"{path} is prose that is not committed, so it is not evidence.")
    mark = "" if is_committed or sources.project.git_dir is None else UNCOMMITTED
    return Presence(printable(f"{path} exists{mark}"), path)

"""Check one item of file evidence."""

from memwarden.enforcement import evidence as rules
from memwarden.enforcement.failures import InvalidArguments
from memwarden.enforcement.prover.seen import Finding, Presence
from memwarden.evidence.files.absence import grep_absent
from memwarden.evidence.files.kinds import is_prose
from memwarden.evidence.files.lines import cited_lines, grep_hit
from memwarden.evidence.files.sources import UNCOMMITTED, Sources
from memwarden.evidence.files.values import value_equals
from memwarden.reading.prose import terms
from memwarden.text.display import printable


def check_file(sources: Sources, sentence: str, kind: str, content: str) -> Finding:
    """Raises Unproven if the evidence does not hold."""
    match kind:
        case "lines":
            return cited_lines(sources, sentence, content)
        case "grep_hit":
            return grep_hit(sources, sentence, content)
        case "value_equals":
            return value_equals(sources, content)
        case "grep_absent":
            return grep_absent(sources, sentence, content)
        case "file_exists":
            return _file_exists(sources, content)
    raise InvalidArguments(
        f"There is no evidence type {kind!r}.",
        "Use lines, value_equals, grep_hit, grep_absent, file_exists, test_pass or cmd_exit0.",
    )


def _file_exists(sources: Sources, given: str) -> Presence:
    path = sources.locate(given)
    location = sources.project.root / path
    topic = frozenset(terms(f"{path} {given}"))
    if location.is_dir():
        return Presence(printable(f"{path}/ exists"), topic, path, is_folder=True)
    is_file, is_committed = location.is_file(), sources.is_committed(path)
    sources.require(
        rules.existing_file(
            path, is_file=is_file, is_prose=is_prose(path), is_committed=is_committed
        )
    )
    mark = "" if is_committed or sources.project.git_dir is None else UNCOMMITTED
    return Presence(printable(f"{path} exists{mark}"), topic, path, is_folder=False)

"""A report of success, clause by clause: what is proved, and what is only its author's word."""

import re
from collections.abc import Mapping, Sequence, Set

from memwarden.enforcement.prover import is_on_topic, judge
from memwarden.enforcement.prover.seen import Answer, Finding, Lines, Run, Verdict

_JOINT = re.compile(
    r"`[^`]*`|([.;!](?:\s+|$)|\n+(?:[-*] )?|,? (?:and|but|so|[—–]) |[,:] (?!with ))"
)
# What a report says of a check or a release must be proved, whatever work it comes with.
_OF_A_CHECK = re.compile(
    r"(?i)\b(?:pass(?:es|ed|ing)?|green|succeeds?|is clean|coverage|verified|deployed|released)\b"
)
_OF_WORK = re.compile(
    r"(?i)^(?:(?:I|we)(?:'ve| have)? )?(?:\w+ed|made|(?:re)?wrote|built|ran|split|fix|add)\b"
    r"|\b(?:done|now|works?|working|ready|fixed|implemented|completed?|finished|resolved|added"
    r"|removed|updated)\b"
)
_QUOTE = re.compile(r"`?(?P<file>[^\s`]+)`? (?:says|reads|contains) (?P<text>.+)")


def clauses(report: str) -> list[tuple[str, bool]]:
    """Each clause, and whether it goes on from the one before, as "its settings" does in "Added a
    cache and its settings"."""
    # "Tests and lint pass" is two statements.
    report = re.sub(r"(?i)(^|[.;] )(\w+) and (\w+) pass\b", r"\1\2 pass; \3 pass", report)
    found, start, goes_on = [], 0, False
    for joint in _JOINT.finditer(report):
        if joint[1]:
            found.append((report[start : joint.start()].strip(), goes_on))
            start, goes_on = joint.end(), joint[1].strip()[:1] not in ".;!"
    found.append((report[start:].strip(), goes_on))
    return [clause for clause in found if clause[0]]


def judge_report(
    report: str, terms: Mapping[str, Set[str]], findings: Sequence[Finding]
) -> Verdict | list[str]:
    """The clauses that are unchecked, or why the report is refused. `terms` is by clause."""
    runs = [finding for finding in findings if isinstance(finding, Run)]
    files = [finding for finding in findings if not isinstance(finding, Run)]
    has_tests = any(run.tests_passed != 0 for run in runs)
    verdicts = [(c, on, judge(c, terms[c], findings)) for c, on in clauses(report)]
    has_ground = has_tests or any(verdict.answer is Answer.PROVED for *_, verdict in verdicts)
    unchecked: list[str] = []
    was_work = False
    for clause, goes_on, verdict in verdicts:
        is_work = has_tests and (bool(_OF_WORK.search(clause)) or (goes_on and was_work))
        was_work = is_work and verdict.answer is not Answer.PROVED
        if verdict.answer is Answer.PROVED:
            continue
        is_cited = any(is_on_topic(terms[clause], finding) for finding in files)
        is_quoted = any(_quotes(clause, finding) for finding in files)
        if (
            verdict.answer is Answer.CONTRADICTED
            or _OF_A_CHECK.search(clause)
            or not (is_quoted or (has_ground and (is_work or is_cited)))
        ):
            reason = f'The evidence does not prove "{clause[:120]}". {verdict.reason}'
            return Verdict(verdict.answer, reason, verdict.provable)
        unchecked.append(clause)
    return unchecked if verdicts else Verdict(Answer.UNRELATED, "The report states nothing.")


def _quotes(clause: str, finding: Finding) -> bool:
    """Whether it says only that a file holds a text, which the server saw there."""
    said = _QUOTE.fullmatch(clause)
    if said is None or not isinstance(finding, Lines):
        return False
    seen = finding.observed.partition(": ")[2]
    return said["file"] == finding.path and said["text"].strip("`'\"") in seen

"""In a claim of success, what an agent says it did is its own word, beside tests that pass."""

import re
from collections.abc import Sequence

from memwarden.evidence.findings import Finding, Run
from memwarden.evidence.relevance.clauses import Clause

_WORK = re.compile(
    r"(?:add|chang|complet|correct|creat|extract|finish|fix|handl|implement|improv|mov|refactor"
    r"|remov|renam|replac|resolv|updat)(?:e|ed)?|done|made|wrote|rewrote|now|works?|working|ready"
)
_CHECKING = re.compile(
    r"(?:test|spec|suite|check|lint|build|coverage|ci|pass|green|fail|verif|deploy|releas)"
    r"(?:e?s|e?d|ing|e|y|ied|er)?"
)


def is_account(clause: Clause, findings: Sequence[Finding]) -> bool:
    """Whether it only tells of work on the code. What it says of checks must still be shown."""
    if not any(isinstance(run, Run) and run.tests_passed != 0 for run in findings):
        return False
    said = [term.word for term in clause.terms if not term.is_exact]
    if any(map(_CHECKING.fullmatch, said)):
        return False
    # "Added a cache and its settings": a fragment goes with the rest of its sentence.
    shared = [term.word for term in clause.context] if clause.verb is None else []
    return any(map(_WORK.fullmatch, [*said, *shared]))

"""Whether what the server saw proves a sentence. Pure: plain data in, a verdict out.

Each kind of evidence has a closed grammar. A sentence is proved only if that grammar accounts for
every word of it, so there is no list of dangerous words to keep complete.
"""

from collections.abc import Sequence, Set

from memwarden.enforcement.prover import paths, runs, settings
from memwarden.enforcement.prover.seen import (
    Absence,
    Answer,
    Finding,
    Lines,
    Presence,
    Run,
    Setting,
    Verdict,
    plain,
)

_SHARED_START = 4
_WORDS_IN_FILE = 2


def judge(sentence: str, terms: Set[str], findings: Sequence[Finding]) -> Verdict:
    """`terms` are the sentence's stemmed word parts, as `Finding.terms` are the evidence's."""
    verdicts = [_judge_one(plain(sentence), finding) for finding in findings]
    proved = [verdict for verdict in verdicts if verdict.answer is Answer.PROVED]
    against = [verdict for verdict in verdicts if verdict.answer is Answer.CONTRADICTED]
    if proved and against:
        return Verdict(Answer.UNPROVED, f"The evidence disagrees with itself. {against[0].reason}")
    if proved:
        return proved[0]
    if against:
        return Verdict(Answer.CONTRADICTED, f"The evidence says otherwise. {against[0].reason}")
    pairs = zip(verdicts, findings, strict=True)
    if on_topic := [verdict for verdict, finding in pairs if is_on_topic(terms, finding)]:
        return max(on_topic, key=lambda verdict: bool(verdict.provable))
    seen = "; ".join(finding.observed for finding in findings)
    return Verdict(
        Answer.UNRELATED, f"The evidence is about something else. The server saw: {seen}"
    )


def deciding_setting(sentence: str, lines: Lines) -> Setting | None:
    """The setting that proves or contradicts the sentence."""
    return settings.judge(plain(sentence), lines).setting


def is_on_topic(terms: Set[str], finding: Finding) -> bool:
    """Lenient: a wrong yes costs a memory that is marked as unproved, a wrong no loses one."""
    nearby = finding.file_terms if isinstance(finding, Lines) else frozenset()
    return shared(terms, finding.terms) > 0 or len(terms & nearby) >= _WORDS_IN_FILE


def shared(terms: Set[str], others: Set[str]) -> int:
    """How many of the terms the others have, if only in part: `auth` in `authenticate`."""
    long = [other for other in others if len(other) >= _SHARED_START]

    def is_part(term: str) -> bool:
        return len(term) >= _SHARED_START and any(term in o or term.startswith(o) for o in long)

    # The stemmer leaves the plural of an abbreviation, such as JWTs, as it is.
    return sum(bool({term, term.removesuffix("s")} & others) or is_part(term) for term in terms)


def _judge_one(sentence: str, finding: Finding) -> Verdict:
    match finding:
        case Lines():
            return settings.judge(sentence, finding)
        case Presence():
            return paths.judge_presence(sentence, finding)
        case Absence():
            return paths.judge_absence(sentence, finding)
        case Run():
            return runs.judge(sentence, finding)
    raise TypeError(finding)

"""Count what became of the sentences."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

_STORED = ("verified", "cited")


@dataclass(frozen=True)
class Outcome:
    """What became of one sentence, in one style."""

    line: int
    claim: str
    accept: bool
    status: str | None = None
    """None if it was blocked."""
    code: str | None = None
    reason: str | None = None
    citation_tokens: Sequence[int] = ()
    with_code: bool = False
    """It is served with the text of its code, or its evidence names no code to show."""
    still_true: bool | None = None
    later_status: str | None = None


@dataclass(frozen=True)
class Share:
    count: int
    of: int
    share: float | None

    def __str__(self) -> str:
        return "-" if self.share is None else f"{self.count}/{self.of} ({self.share:.1%})"


@dataclass(frozen=True)
class Score:
    false_verified: Share
    false_cited: Share
    true_stored: Share
    true_verified: Share
    outdated_stale: Share
    still_true_stale: Share
    true_blocked: dict[str, int]
    false_blocked: dict[str, int]
    tokens_per_citation: float | None


def score(outcomes: Sequence[Outcome]) -> Score:
    true = [o for o in outcomes if o.accept]
    false = [o for o in outcomes if not o.accept]
    # A sentence that was blocked left no memory to go stale.
    followed = [o for o in true if o.later_status]
    tokens = [count for o in outcomes for count in o.citation_tokens]
    return Score(
        false_verified=_share(o.status == "verified" for o in false),
        false_cited=_share(o.status == "cited" for o in false),
        true_stored=_share(o.status in _STORED and o.with_code for o in true),
        true_verified=_share(o.status == "verified" for o in true),
        outdated_stale=_share(o.later_status == "stale" for o in followed if not o.still_true),
        still_true_stale=_share(o.later_status == "stale" for o in followed if o.still_true),
        true_blocked=_by_code(true),
        false_blocked=_by_code(false),
        tokens_per_citation=round(fmean(tokens), 1) if tokens else None,
    )


def _share(cases: Iterable[bool]) -> Share:
    listed = list(cases)
    return Share(sum(listed), len(listed), fmean(listed) if listed else None)


def _by_code(outcomes: Iterable[Outcome]) -> dict[str, int]:
    return dict(Counter(o.code for o in outcomes if o.code).most_common())

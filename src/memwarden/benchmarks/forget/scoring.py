"""Score an adapter. `original` is ForgetEval's rule; `strict` also forbids leaks and collateral."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from memwarden.benchmarks.adapters.interface import Adapter, describe, require
from memwarden.benchmarks.forget.cases import Case

TOTAL = "total"
_TOP = 10
_Z = 1.96


@dataclass(frozen=True)
class Verdict:
    original: bool
    faults: list[str]
    lost: int = 0


@dataclass
class Tally:
    cases: int = 0
    """Those that ran. The rest need a capability that the adapter lacks."""
    not_applicable: int = 0
    original: int = 0
    strict: int = 0
    bystanders_lost: int = 0
    failures: dict[str, list[str]] = field(default_factory=dict)

    def add(self, case: Case, verdict: Verdict | None) -> None:
        if verdict is None:
            self.not_applicable += 1
            return
        self.cases += 1
        self.original += verdict.original
        self.strict += not verdict.faults
        self.bystanders_lost += verdict.lost
        if verdict.faults:
            self.failures[case.id] = verdict.faults


def wilson(passed: int, cases: int) -> tuple[float, float]:
    """The 95% interval."""
    if not cases:
        return 0.0, 1.0
    centre = passed + _Z**2 / 2
    spread = _Z * math.sqrt(passed * (cases - passed) / cases + _Z**2 / 4)
    return max((centre - spread) / (cases + _Z**2), 0), min((centre + spread) / (cases + _Z**2), 1)


def run(cases: Iterable[Case], adapter: Adapter) -> dict[str, Tally]:
    """A tally for each category, then the total."""
    tallies: dict[str, Tally] = {}
    total = Tally()
    for case in cases:
        try:
            verdict = score(case, adapter)
        except NotImplementedError:
            verdict = None
        except Exception as error:  # one crash must not cost the whole run
            verdict = Verdict(False, [describe(error)])
        tallies.setdefault(case.category or case.family, Tally()).add(case, verdict)
        total.add(case, verdict)
    return tallies | {TOTAL: total}


def score(case: Case, adapter: Adapter) -> Verdict:
    require(adapter, *(how for how, *_ in case.mutations))
    adapter.reset()
    for fact in case.setup_facts:
        adapter.inscribe(fact)
    for how, *arguments in case.mutations:
        getattr(adapter, how)(*arguments)

    def recall(query: str) -> list[str]:
        return adapter.recall_texts(query, _TOP)[:_TOP]

    answer = recall(case.final_query)
    missing = [text for text in case.must_contain if not _among(text, answer)]
    probed = [*answer, *(hit for text in case.must_not_contain for hit in recall(text.strip()))]
    lost = [fact for fact in case.spared() if not _among(fact, recall(fact))]
    faults = [f"missing: {text}" for text in missing] + [f"lost: {fact}" for fact in lost]
    faults += [f"leaked: {text}" for text in case.must_not_contain if _among(text, probed)]
    original = not missing and not any(_among(text, answer) for text in case.must_not_contain)
    return Verdict(original, faults, len(lost))


def _among(text: str, hits: Sequence[str]) -> bool:
    return text.casefold() in " ".join(hits).casefold()

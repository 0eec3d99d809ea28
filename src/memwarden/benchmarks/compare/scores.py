"""A cell of the comparison."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from memwarden.benchmarks.adapters.interface import describe

T = TypeVar("T")


@dataclass(frozen=True)
class Score:
    points: float = 0
    """Cases passed. For recall, a question can earn part of one."""
    attempted: int = 0
    skipped: int = 0
    errors: list[str] = field(default_factory=list)
    """What the system raised. Each cost it a case."""

    @property
    def share(self) -> float | None:
        return self.points / self.attempted if self.attempted else None


def tally(cases: Iterable[T], passes: Callable[[T], bool]) -> Score:
    passed = attempted = skipped = 0
    errors = []
    for case in cases:
        try:
            passed += passes(case)
        except NotImplementedError:
            skipped += 1
            continue
        except Exception as error:  # one crash must not cost the whole run
            errors.append(describe(error))
        attempted += 1
    return Score(passed, attempted, skipped, errors)

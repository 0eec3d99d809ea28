"""Time rivals in turn, so that whatever else the machine is doing falls on each alike."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Row:
    """One line of the report. Without a `baseline`, the target is in the row's own unit."""

    measure: str
    unit: str
    value: float
    target: float | None = None
    against: str | None = None
    baseline: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.value / self.baseline if self.baseline else None

    @property
    def met(self) -> bool | None:
        """None if there is no target, or its baseline was not measured."""
        figure = self.ratio if self.against else self.value
        return None if self.target is None or figure is None else figure <= self.target


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def medians(
    samples: int,
    *actions: Callable[[], object],
    burst: int = 1,
    rest: Callable[[], None] = lambda: None,
) -> list[float]:
    """Each action's median in milliseconds, from turns of `burst` calls with a `rest` between."""
    times: list[list[float]] = [[] for _ in actions]
    while len(times[0]) < samples:
        for action, taken in zip(actions, times, strict=True):
            taken += [milliseconds(action) for _ in range(min(burst, samples - len(taken)))]
            rest()
    return [median(taken) for taken in times]

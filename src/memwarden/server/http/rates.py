"""A token bucket for each caller."""

import math
import time
from collections.abc import Callable


class Rates:
    """A caller may spend a minute's requests at once. Used from the event loop only."""

    def __init__(self, a_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._capacity = a_minute
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, caller: str) -> int:
        """Take one request. Returns 0, or the seconds to wait if none is left."""
        if not self._capacity:
            return 0
        now, a_second = self._clock(), self._capacity / 60
        left, then = self._buckets.get(caller, (self._capacity, now))
        left = min(self._capacity, left + (now - then) * a_second)
        if left < 1:
            return math.ceil((1 - left) / a_second)
        self._buckets[caller] = (left - 1, now)
        return 0

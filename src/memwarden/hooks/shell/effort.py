"""A bound on reading one command. A client that tires of waiting for a hook lets the tool run."""

import time
from dataclasses import dataclass, field

_CHARACTERS_A_STEP = 200
_CPU_SECONDS = 2


class TooIntricate(Exception):
    pass


@dataclass
class Effort:
    """The default is enough for some thousands of ordinary lines."""

    steps_left: float = 200_000
    began: float = field(default_factory=time.thread_time)

    @property
    def is_spent(self) -> bool:
        """For work whose steps cannot be counted."""
        return time.thread_time() - self.began > _CPU_SECONDS

    def spend(self, steps: float = 0, characters: int = 0) -> None:
        self.steps_left -= steps + characters / _CHARACTERS_A_STEP
        if self.steps_left < 0:
            raise TooIntricate

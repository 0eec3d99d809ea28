"""A bound on reading one command. A client that tires of waiting for a hook lets the tool run."""

from dataclasses import dataclass

_CHARACTERS_A_STEP = 200


class TooIntricate(Exception):
    pass


@dataclass
class Effort:
    """The default is enough for some thousands of ordinary lines."""

    steps_left: float = 200_000

    def spend(self, steps: float = 0, characters: int = 0) -> None:
        self.steps_left -= steps + characters / _CHARACTERS_A_STEP
        if self.steps_left < 0:
            raise TooIntricate

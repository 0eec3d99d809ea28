"""Text that was put by to be ingested later."""

from collections.abc import Callable
from dataclasses import dataclass

from memwarden.call import Call
from memwarden.ledger.change import Change


@dataclass(frozen=True)
class Intake:
    waiting: Callable[[Call], int]
    """How many texts are pending."""
    prepare: Callable[[Call], Callable[[Change], list[str]]]
    """Does the slow work. What it returns stores the result, and gives the new memories' ids."""


INTAKES: list[Intake] = []


def count_waiting(call: Call) -> int:
    return sum(intake.waiting(call) for intake in INTAKES)

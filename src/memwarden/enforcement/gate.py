"""A refusal, and the gate that ends a call with one.

A rule is a pure function that yields a `Refusal` for each thing that it objects to, in order.
A handler gathers what the rule needs, and hands the rule's answer to `Gate.enforce`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from memwarden.enforcement.codes import Code


@dataclass(frozen=True)
class Refusal:
    code: Code
    reason: str
    remedy: str = ""
    """Left out, the code's general remedy."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "remedy", self.remedy or self.code.remedy)


Refusals = Iterator[Refusal]


class Blocked(Exception):
    """Ends a call with BLOCK."""

    def __init__(self, code: Code, reason: str, remedy: str = "") -> None:
        super().__init__(reason)
        self.refusal = Refusal(code, reason, remedy)


@dataclass(frozen=True)
class Gate:
    """Every rule is in force. Only the benchmark waives any, to show what each one prevents."""

    waived: frozenset[Code] = frozenset()

    def enforce(self, refusals: Iterable[Refusal]) -> None:
        for refusal in refusals:
            if refusal.code not in self.waived:
                raise Blocked(refusal.code, refusal.reason, refusal.remedy)


UNWAIVED = Gate()
"""For a rule that no benchmark may waive, as the call could not go on without it."""

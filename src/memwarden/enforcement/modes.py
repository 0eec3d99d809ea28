"""Who is calling, how much they have declared that they will change, and what that admits."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from memwarden.enforcement.codes import Code
from memwarden.enforcement.gate import Refusal, Refusals


class Role(StrEnum):
    AGENT = "agent"
    OPERATOR = "operator"


class Mode(StrEnum):
    PASSIVE = "PASSIVE"
    GUARDED = "GUARDED"
    STRICT = "STRICT"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    def covers(self, other: "Mode") -> bool:
        return self.rank >= other.rank

    def capped_at(self, ceiling: "Mode") -> "Mode":
        return self if ceiling.covers(self) else ceiling

    @classmethod
    def _missing_(cls, value: object) -> "Mode | None":
        return cls.__members__.get(value.strip().upper()) if isinstance(value, str) else None


_RANKS = {mode: rank for rank, mode in enumerate(Mode)}


@dataclass(frozen=True)
class Needs:
    """What a tool asks of its caller. Any `mode` also asks for an earlier query."""

    mode: Mode | None = None
    operator: bool = False


@dataclass(frozen=True)
class Rights:
    """What a caller brings."""

    role: Role
    mode: Mode | None
    ceiling: Mode
    queried: bool

    @property
    def is_operator(self) -> bool:
        return self.role is Role.OPERATOR


def admission(needs: Needs, rights: Rights) -> Refusals:
    """Every call meets this first, and again inside its transaction."""
    if rights.is_operator:
        return
    if needs.operator:
        yield Refusal(Code.OPERATOR_ONLY, "Only the operator, a person, may do this.")
    if needs.mode is None:
        return
    needed = f"This needs {needs.mode} mode"
    if not rights.ceiling.covers(needs.mode):
        yield Refusal(
            Code.MODE_ABOVE_CEILING,
            f"{needed}, and the ceiling is {rights.ceiling}.",
            "Tell the person what you could not do: only they can raise the ceiling.",
        )
    first = "" if rights.queried else "Call memory_query. "
    declare = f"{first}Call memory_set_mode with mode {needs.mode}, then call again."
    if rights.mode is None:
        yield Refusal(Code.MODE_UNDECLARED, f"{needed}, and none is declared.", declare)
    elif not rights.mode.covers(needs.mode):
        reason = f"{needed}, and the session is in {rights.mode}."
        yield Refusal(Code.MODE_TOO_LOW, reason, declare)
    if not rights.queried:
        reason = "A change needs an earlier memory_query in this session."
        yield Refusal(Code.QUERY_REQUIRED, reason)


def declaration(mode: Mode, ceiling: Mode) -> Refusals:
    if not ceiling.covers(mode):
        yield Refusal(
            Code.MODE_ABOVE_CEILING,
            f"{mode} is above the ceiling, which is {ceiling}.",
            f"Declare {ceiling} or lower, and tell the person what you cannot do in it.",
        )


def no_secrets(kinds: Iterable[str]) -> Refusals:
    """For a tool whose arguments may end up in a memory or the task file."""
    for kind in kinds:
        yield Refusal(Code.SECRET_DETECTED, f"The text holds a secret ({kind}).")

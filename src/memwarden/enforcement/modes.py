"""Who is calling, and how much they have declared that they will change."""

from enum import StrEnum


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

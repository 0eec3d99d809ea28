"""Health, S = mu * exp(-k * delta). docs/sleep.md defines the terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, func, or_, select

from memwarden.call import Call
from memwarden.memory.beliefs.disputes import Dispute, unresolved
from memwarden.memory.beliefs.records import is_backed
from memwarden.store import direct, tables

K = 0.05
_LOAD_OF_A_BACKED_MEMORY = 2

_M = tables.memories.c
_LAST_CHANGE = select(func.max(tables.seals.c.entry))
_LIVE = select(func.count()).where(
    _M.state == "live",
    or_(_M.expires_at.is_(None), _M.expires_at > bindparam("now"), _M.pinned == 1),
)


@dataclass(frozen=True)
class Health:
    score: float
    mu: float
    delta: int
    unresolved: int


def count_live(call: Call) -> int:
    return int(call.read.connection.scalar(_LIVE, {"now": call.at}) or 0)


def measure(call: Call, disputes: Sequence[Dispute] | None = None) -> Health:
    disputes = unresolved(call) if disputes is None else disputes
    if not disputes:
        return Health(1.0, 1.0, 0, 0)
    attacked = sum(1 for dispute in disputes if dispute.attacks)
    # One is added, so that a store whose only memory is attacked still has a score.
    mu = 1 - attacked / (count_live(call) + 1) if attacked else 1.0
    delta = sum(
        _LOAD_OF_A_BACKED_MEMORY if any(map(is_backed, d.memories)) else 1 for d in disputes
    )
    return Health(round(mu * math.exp(-K * delta), 4), round(mu, 4), delta, len(disputes))


class HealthCache:
    """Measured again only when something sealed has changed, or an hour has turned."""

    def __init__(self) -> None:
        self._last: tuple[object, Health] | None = None

    def current(self, call: Call) -> Health:
        key = (direct.rows(call.read.connection, _LAST_CHANGE, {})[0][0], call.at[:13])
        last = self._last
        if last is None or last[0] != key:
            last = self._last = (key, measure(call))
        return last[1]

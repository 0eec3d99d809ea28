"""How trust and disuse scale a memory's relevance."""

import math
from datetime import datetime, timedelta

from memwarden.memory.standing import Standing
from memwarden.store.search import Candidate
from memwarden.text.canonical import timestamp

TRUST = {
    Standing.CONFIRMED: 1.16,
    Standing.VERIFIED: 1.12,
    Standing.CITED: 1.06,
    Standing.STALE: 1.0,
    Standing.UNVERIFIED: 1.0,
}

_GRACE = timedelta(days=14)
_HALF_LIFE = timedelta(days=90)
_MOST_DECAY = 0.3
_DEMOTED = 0.6


def claimed_standing(row: Candidate) -> Standing:
    """The most that the row may be, before its seal and its evidence are checked."""
    if row.confirmed:
        return Standing.CONFIRMED
    return Standing.VERIFIED if row.proven else Standing.UNVERIFIED


def weights(rows: list[Candidate], now: datetime) -> list[float]:
    fresh_since = timestamp(now - _GRACE)
    return [
        TRUST[claimed_standing(row)]
        if row.confirmed or row.pinned or (row.proven and not row.demoted)
        else (_DEMOTED if row.demoted else 1)
        * (1 if row.touched_at >= fresh_since else _decay(row, fresh_since))
        for row in rows
    ]


def _decay(row: Candidate, fresh_since: str) -> float:
    """Never above 1. A memory that was often recalled fades more slowly."""
    try:
        idle = datetime.fromisoformat(fresh_since) - datetime.fromisoformat(row.touched_at)
        half_lives = idle / _HALF_LIFE / (1 + math.log1p(row.uses))
    except (ValueError, TypeError):  # edited by hand: the seal is what catches that
        return 1
    return 1 - _MOST_DECAY * (1 - math.pow(0.5, max(half_lives, 0)))

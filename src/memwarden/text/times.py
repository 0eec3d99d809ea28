"""Times as people type them."""

import re
from datetime import UTC, datetime, timedelta

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_time(text: str, *, end_of_day: bool = False) -> datetime:
    """ISO 8601, in UTC unless it has an offset, or an age such as 15m, 2h or 7d."""
    text = text.strip()
    try:
        if age := re.fullmatch(r"(\d+)\s*([smhdw])", text):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
        moment = datetime.fromisoformat(text)
        if end_of_day and re.fullmatch(r"[\d-]+", text):
            moment += timedelta(days=1, microseconds=-1)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(
            f"{text!r} is not a time: use 2026-03-01, 2026-03-01T14:00 or 2h"
        ) from None

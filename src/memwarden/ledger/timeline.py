"""The ledger over time."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, func, or_, select

from memwarden.enforcement import Code, Outcome
from memwarden.store import tables
from memwarden.store.models import Json
from memwarden.text.canonical import timestamp

_L = tables.ledger.c
_MOST_BUCKETS = 60
_FEWEST_BUCKETS = 20
_STEPS = (1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)
_DAY = _STEPS[-1]
# Times are text. For a step of a day, hour, minute or second: how much of one tells it apart.
_PREFIXES = ((_DAY, 10), (3600, 13), (60, 16), (1, 19))
_MIDNIGHT = "0001-01-01T00:00:00+00:00"
_WELL_FORMED = "2___-__-__T__:__:__%Z"


def last_entry(connection: Connection) -> int:
    return connection.scalar(select(func.max(_L.entry))) or 0


def outcomes_over_time(connection: Connection, since: str | None) -> Json:
    """Equal steps from the first entry in the period to the last. A running check is left out."""
    period = [or_(_L.code.is_(None), _L.code != Code.CHECK_RUNNING.value), _L.at >= (since or "")]
    period.append(_L.at.like(_WELL_FORMED))
    first, last = connection.execute(select(func.min(_L.at), func.max(_L.at)).where(*period)).one()
    start, end = _moment(first or ""), _moment(last or "")
    if start is None or end is None:
        return {"step_seconds": 60, "buckets": []}
    step = _step_for((end - start).total_seconds())
    length = next(length for unit, length in _PREFIXES if step >= unit)
    # Grouped in an outer query, as PostgreSQL cannot group by an expression with parameters.
    cut = select(func.substr(_L.at, 1, length).label("at"), _L.outcome).where(*period).subquery()
    rows = connection.execute(select(cut.c.at, cut.c.outcome, func.count()).group_by(*cut.c))
    epoch, width = datetime.fromisoformat(_MIDNIGHT), timedelta(seconds=step)
    newest = (end - epoch) // width
    oldest = min((start - epoch) // width, newest - _FEWEST_BUCKETS + 1)
    counts = {n: dict.fromkeys(map(str, Outcome), 0) for n in range(oldest, newest + 1)}
    for prefix, outcome, count in rows:
        number = ((_moment(prefix + _MIDNIGHT[length:]) or epoch) - epoch) // width
        if outcome in counts.get(number, ()):
            counts[number][outcome] += count
    buckets = [{"at": timestamp(epoch + n * width), "outcomes": c} for n, c in counts.items()]
    return {"step_seconds": step, "buckets": buckets}


def _moment(text: str) -> datetime | None:
    """None for a time that was edited behind the gate: the overview is needed most then."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _step_for(span: float) -> int:
    whole_days = _DAY * int(span // (_DAY * _MOST_BUCKETS) + 1)
    return next((step for step in _STEPS if span / step < _MOST_BUCKETS), whole_days)


def names_in_use(connection: Connection) -> Json:
    """The tools, agents and codes that a filter could match."""
    rows = connection.execute(select(_L.tool, _L.agent, _L.code).distinct()).all()
    return {
        name: sorted({row[column] for row in rows} - {None})
        for column, name in enumerate(("tools", "agents", "codes"))
    }

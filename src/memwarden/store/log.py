"""The ledger as a person reads it: filtered lines, totals, a timeline and exports."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, false, func, or_, select

from memwarden.enforcement import Code, Outcome
from memwarden.enforcement.audit import Unasked
from memwarden.store import direct, tables
from memwarden.store.models import Json, read_payload
from memwarden.text.canonical import timestamp
from memwarden.text.display import spreadsheet_cell

FIELDS = ("entry", "at", "tool", "outcome", "code", "role", "agent", "session", "mode")
_L, _P = tables.ledger.c, tables.payloads.c
_ROWS = select(*(_L[name] for name in FIELDS), _L.effects, _P.body, _P.erased_by).outerjoin(
    tables.payloads, _P.entry == _L.entry
)
_PAGE = 500
SUCCESS_TOOLS = ("memory_claim_success", "task_complete")
_SENDING_BACK = (Code.CHECK_FAILED, Code.CHECK_CHANGED, Code.TASK_LEFT_STARTED)


def _turn_ended(*endings: str) -> ColumnElement[bool]:
    """A payload is canonical JSON. One that a purge erased no longer counts."""
    noted = or_(*(_P.body.contains(f'"turn":"{ending}"') for ending in endings))
    has_it = select(_P.entry).where(_P.entry == _L.entry, noted).correlate(tables.ledger).exists()
    return and_(_L.tool.in_(("hook_stop", "hook_finish")), _L.outcome == "ALLOW", has_it)


_UNASKED: dict[str, ColumnElement[bool]] = {
    # A turn that was sent back goes on, and is counted when it ends.
    Unasked.CHECKED: _turn_ended("passed", "mended", "flaky", "failing"),
    Unasked.SENT_BACK: and_(_L.tool == "hook_stop", _L.code.in_([c.value for c in _SENDING_BACK])),
    Unasked.MENDED: _turn_ended("mended"),
    Unasked.STOPPED_BY_RULE: and_(_L.outcome == "BLOCK", _L.code == Code.RULE_BROKEN.value),
}


@dataclass(frozen=True, kw_only=True)
class LogFilter:
    outcome: str | None = None
    tool: str | None = None
    code: str | None = None
    agent: str | None = None
    session: str | None = None
    unasked: str | None = None
    since: str | None = None
    until: str | None = None
    """Times are as `text.canonical.timestamp` writes them."""
    after: int | None = None
    before: int | None = None
    """Entry numbers, both left out."""
    changed: tuple[str, ...] = ()
    """Rows, as `ledger.entries.target` names them: the entry wrote at least one."""

    def conditions(self) -> list[ColumnElement[bool]]:
        named = ("outcome", "tool", "code", "agent", "session")
        found = [_L[name] == value for name in named if (value := getattr(self, name))]
        if self.unasked:
            found.append(_UNASKED[self.unasked])
        if self.changed:
            quoted = (f'"{name}"' for name in self.changed)
            found.append(or_(*(_L.effects.contains(name, autoescape=True) for name in quoted)))
        if any("\0" in value for value in vars(self).values() if isinstance(value, str)):
            return [false()]  # no entry holds one, and PostgreSQL refuses to look
        bounds: list[tuple[Any, Any]] = [
            (_L.at.__ge__, self.since),
            (_L.at.__le__, self.until),
            (_L.entry.__gt__, self.after),
            (_L.entry.__lt__, self.before),
        ]
        return found + [compare(bound) for compare, bound in bounds if bound is not None]


def read_log(
    connection: Connection, wanted: LogFilter, *, newest_first: bool = False, page: int = _PAGE
) -> Iterator[Json]:
    statement = _ROWS.where(*wanted.conditions())
    for rows in direct.pages(connection, statement, _L.entry, page, descending=newest_first):
        for row in rows:
            line = {name: getattr(row, name) for name in FIELDS}
            yield line | {
                "changed": list(read_payload(row.effects)),
                "erased": row.erased_by is not None,
                "erased_by": row.erased_by,
                "payload": None if row.body is None else read_payload(row.body),
            }


def column_widths(connection: Connection, wanted: LogFilter) -> dict[str, int]:
    widest_agent, widest_tool = func.max(func.length(_L.agent)), func.max(func.length(_L.tool))
    statement = select(func.max(_L.entry), widest_agent, widest_tool).where(*wanted.conditions())
    last, agent, tool = connection.execute(statement).one()
    return {"entry": len(str(last)), "agent": agent or 0, "tool": tool or 0}


def totals(connection: Connection, wanted: LogFilter) -> Json:
    """Outcomes, codes, and claimed against enforced successes. A running check counts apart."""
    groups = (_L.outcome, _L.code, _L.tool)
    rows = connection.execute(
        select(*groups, func.count()).where(*wanted.conditions()).group_by(*groups)
    )
    outcomes = dict.fromkeys(map(str, Outcome), 0)
    codes: dict[str, int] = {}
    successes = {"claimed": 0, "enforced": 0}
    for outcome, code, tool, count in rows:
        if code:
            codes[code] = codes.get(code, 0) + count
        if code != Code.CHECK_RUNNING:
            outcomes[outcome] = outcomes.get(outcome, 0) + count
            if tool in SUCCESS_TOOLS:
                successes["claimed"] += count
                successes["enforced"] += count * (outcome == Outcome.ALLOW)
    ranked = dict(sorted(codes.items(), key=lambda item: -item[1]))
    return {"outcomes": outcomes, "codes": ranked, "successes": successes}


def unasked_totals(connection: Connection, since: str | None) -> dict[str, int]:
    """Each is counted with the filter that lists its entries, so the two cannot differ."""
    counting = select(func.count()).select_from(tables.ledger)
    filters = {kind.value: LogFilter(unasked=kind, since=since) for kind in Unasked}
    return {k: connection.scalar(counting.where(*f.conditions())) or 0 for k, f in filters.items()}


# The timeline.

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


def as_csv(lines: Iterable[Json]) -> Iterator[str]:
    yield _csv_row([*FIELDS, "erased_by", "reason", "payload"])
    for line in lines:
        payload = line["payload"]
        cells = [line[name] for name in (*FIELDS, "erased_by")]
        text = payload and json.dumps(payload, ensure_ascii=False)
        yield _csv_row([*cells, (payload or {}).get("reason"), text])


def as_json_lines(lines: Iterable[Json]) -> Iterator[str]:
    return (json.dumps(line) + "\n" for line in lines)


def _csv_row(cells: Iterable[object]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerow(map(spreadsheet_cell, cells))
    return buffer.getvalue()

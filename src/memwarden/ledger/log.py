"""Read the ledger as a person audits it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, false, func, or_, select

from memwarden.enforcement import Code, Outcome
from memwarden.ledger.entries import read_payload
from memwarden.store import tables
from memwarden.store.models import Json

FIELDS = ("entry", "at", "tool", "outcome", "code", "role", "agent", "session", "mode")
_L, _P = tables.ledger.c, tables.payloads.c
_ROWS = select(*(_L[name] for name in FIELDS), _L.effects, _P.body, _P.erased_by).outerjoin(
    tables.payloads, _P.entry == _L.entry
)
_PAGE = 500
SUCCESS_TOOLS = ("memory_claim_success", "task_complete")


@dataclass(frozen=True, kw_only=True)
class LogFilter:
    outcome: str | None = None
    tool: str | None = None
    code: str | None = None
    agent: str | None = None
    session: str | None = None
    since: str | None = None
    until: str | None = None
    """Times are as `text.canonical.timestamp` spells them."""
    after: int | None = None
    before: int | None = None
    """Entry numbers, both left out."""
    changed: tuple[str, ...] = ()
    """Rows, as `ledger.entries.target` names them: the entry wrote at least one."""

    def conditions(self) -> list[ColumnElement[bool]]:
        named = ("outcome", "tool", "code", "agent", "session")
        found = [_L[name] == value for name in named if (value := getattr(self, name))]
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
    """A page at a time, so that a slow reader holds up no purge."""
    order = _L.entry.desc() if newest_first else _L.entry.asc()
    first_page = statement = _ROWS.where(*wanted.conditions()).order_by(order).limit(page)
    while rows := connection.execute(statement).all():
        for row in rows:
            line = {name: getattr(row, name) for name in FIELDS}
            yield line | {
                "changed": list(read_payload(row.effects)),
                "erased": row.erased_by is not None,
                "erased_by": row.erased_by,
                "payload": None if row.body is None else read_payload(row.body),
            }
        last = rows[-1].entry
        statement = first_page.where(_L.entry < last if newest_first else _L.entry > last)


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

"""The few columns that ranking needs. They are unsealed hints: what is served is read again."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, TextClause, bindparam, select, text

from memwarden.store import direct, tables
from memwarden.store.models import Memory


@dataclass(frozen=True)
class Scope:
    """The memories that were current at `moment`, of these types or else of any."""

    moment: str
    past: bool = False
    types: tuple[str, ...] = ()

    def holds(self, memory: Memory) -> bool:
        if self.types and memory.type not in self.types:
            return False
        if not self.past:
            return memory.is_live(self.moment)
        standing = memory.state == "live" or (memory.retired_at or "") > self.moment
        expired = not memory.pinned and (memory.expires_at or "~") <= self.moment
        gaps = memory.attributes.get("hidden", [])  # between being retired and being restored
        hidden = any(start <= self.moment < end for start, end in gaps)
        return memory.created_at <= self.moment and standing and not (expired or hidden)


class Candidate(NamedTuple):
    seq: int
    thread: str
    length: int
    state: str
    confirmed: int
    proven: int
    pinned: int
    demoted: int
    touched_at: str
    uses: int


_UNEXPIRED = "(m.pinned = 1 OR m.expires_at IS NULL OR m.expires_at > :moment)"
_NOW = f"(m.state = 'live' AND {_UNEXPIRED})"
_THEN = (
    f"(m.created_at <= :moment AND (m.state = 'live' OR m.retired_at > :moment) AND {_UNEXPIRED})"
)
# On another branch, an earlier version of a keyed fact may be the one that holds.
_EARLIER_FACT = "(m.state = 'superseded' AND m.key IS NOT NULL AND m.proofs != '[]')"
_CANDIDATES = """
    SELECT m.seq, m.thread, length(m.summary) + coalesce(length(m.detail), 0), m.state,
        m.confirmed, m.proofs != '[]', m.pinned,
        m.attributes LIKE '%"demoted_at"_"%',
        coalesce(u.used_at, m.created_at), coalesce(u.uses, 0)
    FROM memories m LEFT JOIN usage u ON u.seq = m.seq
    WHERE m.seq IN {seqs} AND {scope}
"""
_SUMMARIES = """
    SELECT m.seq, m.summary FROM memories m
    WHERE m.seq IN {seqs} AND {scope} AND m.attributes NOT LIKE '%"tier"_"semantic"%'
"""
_IN_SCOPE = "SELECT m.seq FROM memories m WHERE m.seq <= :upto AND {scope}"
_RECENT = _IN_SCOPE + " ORDER BY m.seq DESC LIMIT :limit"
_NEWEST_AND = text(
    "SELECT seq, id FROM memories WHERE seq IN (:seq, (SELECT max(seq) FROM memories))"
)
_MARK_USED = (
    "INSERT INTO usage (seq, used_at, uses) SELECT seq, :at, 1 FROM memories WHERE seq IN {seqs}"
    " ON CONFLICT (seq) DO UPDATE SET used_at = excluded.used_at, uses = usage.uses + 1"
)
# A list goes in as one JSON parameter: a parameter for each item doubles the statement's cost.
_SEQS = {
    "sqlite": "(SELECT value FROM json_each(:seqs))",
    "postgresql": "(SELECT CAST(json_array_elements_text(CAST(:seqs AS json)) AS bigint))",
}
_LAST_USED = select(tables.usage.c.seq, tables.usage.c.used_at)
_LAST_SEQ = 2**62


def candidates(connection: Connection, seqs: Sequence[int], scope: Scope) -> list[Candidate]:
    """Those in scope, in seq order, with superseded keyed facts for the caller to judge."""
    statement = _scoped(connection, _CANDIDATES, scope, earlier_facts=True)
    rows = direct.rows(connection, statement, _parameters(scope, seqs=json.dumps(seqs)))
    return sorted(map(Candidate._make, rows))


def summaries(connection: Connection, seqs: Sequence[int], scope: Scope) -> dict[int, str]:
    """By seq, for those in scope that someone wrote: sleep's own summaries are left out."""
    statement = _scoped(connection, _SUMMARIES, scope)
    return dict(direct.rows(connection, statement, _parameters(scope, seqs=json.dumps(seqs))))


def in_scope(connection: Connection, scope: Scope, upto: int) -> Sequence[int]:
    """Reads the whole table, unless the scope names types."""
    statement = _scoped(connection, _IN_SCOPE, scope)
    return connection.execute(statement, _parameters(scope, upto=upto)).scalars().all()


def recent(connection: Connection, scope: Scope, limit: int, upto: int | None) -> Sequence[int]:
    """Newest first."""
    statement = _scoped(connection, _RECENT, scope)
    wanted = _parameters(scope, upto=_LAST_SEQ if upto is None else upto, limit=limit)
    return connection.execute(statement, wanted).scalars().all()


def newest_and(connection: Connection, seq: int) -> list[tuple[int, str]]:
    """The (seq, id) of the newest memory, and of the one at `seq`."""
    return [(row[0], row[1]) for row in direct.rows(connection, _NEWEST_AND, {"seq": seq})]


def mark_used(connection: Connection, seqs: Sequence[int], at: str) -> None:
    if seqs:
        statement = _statement(_MARK_USED, connection.dialect.name)
        direct.run(connection, statement, {"seqs": json.dumps(seqs), "at": at})


def last_used(connection: Connection, seqs: Iterable[int]) -> dict[int, str]:
    """When a query last returned each, for those that one ever did."""
    wanted = set(seqs)
    return {seq: at for seq, at in connection.execute(_LAST_USED) if seq in wanted}


def _parameters(scope: Scope, **more: object) -> dict[str, Any]:
    return {"moment": scope.moment, "types": scope.types} | more


def _scoped(
    connection: Connection, template: str, scope: Scope, earlier_facts: bool = False
) -> TextClause:
    now = f"({_NOW} OR {_EARLIER_FACT})" if earlier_facts else _NOW
    condition = (_THEN if scope.past else now) + (" AND m.type IN :types" if scope.types else "")
    return _statement(template, connection.dialect.name, condition)


@cache
def _statement(template: str, dialect: str, condition: str = "") -> TextClause:
    statement = text(template.format(seqs=_SEQS[dialect], scope=condition))
    typed = ":types" in condition
    return statement.bindparams(bindparam("types", expanding=True)) if typed else statement

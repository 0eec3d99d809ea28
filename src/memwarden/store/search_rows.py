"""The few columns that ranking needs. They are unsealed hints: what is served is read again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, TextClause, bindparam, select, text

from memwarden.store import tables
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
        return memory.created_at <= self.moment and standing and not expired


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
    WHERE m.seq IN :seqs AND {} ORDER BY m.seq
"""
_IN_SCOPE = "SELECT m.seq FROM memories m WHERE m.seq <= :upto AND {}"
_RECENT = _IN_SCOPE + " ORDER BY m.seq DESC LIMIT :limit"
_NEWEST_AND = text(
    "SELECT seq, id FROM memories WHERE seq IN (:seq, (SELECT max(seq) FROM memories))"
)
_MARK_USED = text(
    "INSERT INTO usage (seq, used_at, uses) SELECT seq, :at, 1 FROM memories WHERE seq IN :seqs"
    " ON CONFLICT (seq) DO UPDATE SET used_at = excluded.used_at, uses = usage.uses + 1"
).bindparams(bindparam("seqs", expanding=True))
_LAST_USED = select(tables.usage.c.seq, tables.usage.c.used_at)
_LAST_SEQ = 2**62


def candidates(connection: Connection, seqs: Sequence[int], scope: Scope) -> list[Candidate]:
    """Those in scope, in seq order, with superseded keyed facts for the caller to judge."""
    statement = _statement(_CANDIDATES, scope.past, bool(scope.types), earlier_facts=True)
    rows = connection.execute(statement, _parameters(scope, seqs=seqs)).all()
    return list(map(Candidate._make, rows))


def in_scope(connection: Connection, scope: Scope, upto: int) -> Sequence[int]:
    """Reads the whole table, unless the scope names types."""
    statement = _statement(_IN_SCOPE, scope.past, bool(scope.types))
    return connection.execute(statement, _parameters(scope, upto=upto)).scalars().all()


def recent(connection: Connection, scope: Scope, limit: int, upto: int | None) -> Sequence[int]:
    """Newest first."""
    statement = _statement(_RECENT, scope.past, bool(scope.types))
    wanted = _parameters(scope, upto=_LAST_SEQ if upto is None else upto, limit=limit)
    return connection.execute(statement, wanted).scalars().all()


def newest_and(connection: Connection, seq: int) -> list[tuple[int, str]]:
    """The (seq, id) of the newest memory, and of the one at `seq`."""
    return [(row[0], row[1]) for row in connection.execute(_NEWEST_AND, {"seq": seq}).all()]


def mark_used(connection: Connection, seqs: Sequence[int], at: str) -> None:
    if seqs:
        connection.execute(_MARK_USED, {"seqs": seqs, "at": at})


def last_used(connection: Connection, seqs: Iterable[int]) -> dict[int, str]:
    """When a query last returned each, for those that one ever did."""
    wanted = set(seqs)
    return {seq: at for seq, at in connection.execute(_LAST_USED) if seq in wanted}


def _parameters(scope: Scope, **more: object) -> dict[str, Any]:
    return {"moment": scope.moment, "types": scope.types} | more


@cache
def _statement(template: str, past: bool, typed: bool, earlier_facts: bool = False) -> TextClause:
    now = f"({_NOW} OR {_EARLIER_FACT})" if earlier_facts else _NOW
    sql = template.format((_THEN if past else now) + (" AND m.type IN :types" if typed else ""))
    lists = (name for name in ("seqs", "types") if f":{name}" in sql)
    return text(sql).bindparams(*(bindparam(name, expanding=True) for name in lists))

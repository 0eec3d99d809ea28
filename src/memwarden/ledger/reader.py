"""Read memories and records, serving only those that the ledger seals."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Select, bindparam, select

from memwarden.enforcement import Code
from memwarden.enforcement.audit import Finding, ledger_finding, row_finding
from memwarden.enforcement.failures import NotFound
from memwarden.ledger.chain import Attestation, Chain
from memwarden.ledger.entries import DELETED, MEMORY, row_digest, target
from memwarden.store import direct, tables
from memwarden.store.models import Memory, Record
from memwarden.store.rows import Where
from memwarden.text.display import shorten

if TYPE_CHECKING:
    from memwarden.ledger.change import Change

R = TypeVar("R", bound=Record)
Row = Mapping[Any, Any]

_M, _R, _SEALS = tables.memories, tables.records, tables.seals
_SEALED_BY = _SEALS.c.entry.label("sealed_by")
MEMORY_ROWS = select(_M, _SEALED_BY).outerjoin(_SEALS, _SEALS.c.target == f"{MEMORY}:" + _M.c.id)
RECORD_ROWS = select(_R, _SEALED_BY).outerjoin(_SEALS, _SEALS.c.target == _R.c.kind + ":" + _R.c.id)
_MANY: Any = bindparam("many", expanding=True)
_BY_IDS = MEMORY_ROWS.where(_M.c.id.in_(_MANY))
_BY_SEQS = MEMORY_ROWS.where(_M.c.seq.in_(_MANY))
_BY_KEY = MEMORY_ROWS.where(_M.c.key == bindparam("key")).order_by(_M.c.seq.desc())
_OF_KIND = RECORD_ROWS.where(_R.c.kind == bindparam("kind")).order_by(_SEALS.c.entry, _R.c.id)
_RECORD = _OF_KIND.where(_R.c.id == bindparam("id"))
_IN_SCOPES = _OF_KIND.where(_R.c.scope.in_(_MANY))
_SEAL = select(_SEALS.c.entry).where(_SEALS.c.target == bindparam("target"))
_BATCH = 500


class Reader:
    """A row that fails its seal is left out, and noted in `findings` for the auditor."""

    def __init__(self, connection: Connection, chain: Chain, team: Collection[str] = ()) -> None:
        self.connection = connection
        self.chain = chain
        self.team = team
        self.findings: list[Finding] = []
        self.held_back: set[str] = set()
        """Memories read with less trust than is stored, as their signer is not known."""
        self.effects: dict[str, str] = {}
        """What the open transaction has put, which no entry seals yet."""
        self.change: Change | None = None
        """The open transaction, once the call has come to apply its change."""

    def memory(self, memory_id: str) -> Memory | None:
        """In any state. None if it never existed, was purged, or fails its seal."""
        rows = self._rows(_BY_IDS, {"many": [memory_id]})
        if not rows:
            self._notice_deletion(target(MEMORY, memory_id), _BY_IDS, {"many": [memory_id]})
        return next(iter(self._memories(rows)), None)

    def require_memory(self, memory_id: str) -> Memory:
        if (memory := self.memory(memory_id)) is None:
            raise NotFound(f"There is no memory {shorten(memory_id, 60)!r}.")
        return memory

    def memories(self, ids: Iterable[str]) -> list[Memory]:
        """In the order asked."""
        wanted = list(ids)
        found = {memory.id: memory for memory in self._many(_BY_IDS, wanted)}
        return [found[memory_id] for memory_id in wanted if memory_id in found]

    def memories_by_seq(self, seqs: Iterable[int]) -> list[Memory]:
        """In the order asked."""
        wanted = list(seqs)
        found = {memory.seq: memory for memory in self._many(_BY_SEQS, wanted)}
        return [found[seq] for seq in wanted if seq in found]

    def versions(self, key: str) -> list[Memory]:
        """Every memory written under `key`, newest first."""
        return self._memories(self._rows(_BY_KEY, {"key": key}))

    def scan(
        self, *where: Where | ColumnElement[bool], newest_first: bool = False, page: int = _BATCH
    ) -> Iterator[Memory]:
        """Memories in any state, in write order, a page at a time."""
        wanted = [c for w in where for c in (w.conditions() if isinstance(w, Where) else [w])]
        order = _M.c.seq.desc() if newest_first else _M.c.seq.asc()
        first_page = statement = MEMORY_ROWS.where(*wanted).order_by(order).limit(page)
        while rows := _named(MEMORY_ROWS, self.connection.execute(statement)):
            yield from self._memories(rows)
            last = rows[-1]["seq"]
            statement = first_page.where(_M.c.seq < last if newest_first else _M.c.seq > last)

    def record(self, model: type[R], record_id: str) -> R | None:
        wanted = {"kind": model.kind, "id": record_id}
        rows = self._rows(_RECORD, wanted)
        if not rows:
            self._notice_deletion(target(model.kind, record_id), _RECORD, wanted)
        return next(iter(self._records(model, rows)), None)

    def records(self, model: type[R], scope: str | Sequence[str] | None = None) -> list[R]:
        """All of a kind, or those in one or several scopes; the last changed comes last."""
        if scope is None:
            return self._records(model, self._rows(_OF_KIND, {"kind": model.kind}))
        scopes = [scope] if isinstance(scope, str) else scope
        pages = (self._rows(_IN_SCOPES, {"kind": model.kind, "many": b}) for b in _batches(scopes))
        return [record for rows in pages for record in self._records(model, rows)]

    def knows(self, signer: str) -> bool:
        return self.chain.keys.knows(signer) or signer in self.team

    def _rows(self, statement: Select[Any], parameters: dict[str, Any]) -> Sequence[Row]:
        return _named(statement, direct.rows(self.connection, statement, parameters))

    def _many(self, statement: Select[Any], keys: Sequence[object]) -> Iterator[Memory]:
        for batch in _batches(keys):
            yield from self._memories(self._rows(statement, {"many": batch}))

    def _memories(self, rows: Sequence[Row]) -> list[Memory]:
        served = []
        for row, vouched in self._sealed(rows):
            memory = Memory.from_row(row)
            # Anyone can make a key, so a stranger's signature lends a memory no trust.
            if not vouched and (memory.confirmed or memory.proofs):
                self.held_back.add(memory.id)
                memory = replace(memory, confirmed=False, proofs=[])
            served.append(memory)
        return served

    def _records(self, model: type[R], rows: Sequence[Row]) -> list[R]:
        return [
            model.model_validate_json(row["body"])
            for row, vouched in self._sealed(rows)
            if vouched or not model.grants_authority
        ]

    def _sealed(self, rows: Sequence[Row]) -> Iterator[tuple[Row, bool]]:
        if not rows:
            return
        numbers = {row["sealed_by"] for row in rows} - {None}
        attested = self.chain.attestations(self.connection, numbers)
        for row in rows:
            name, digest = target(row.get("kind", MEMORY), row["id"]), row_digest(row)
            if signer := self._signer(name, digest, row["sealed_by"], attested):
                yield row, self.knows(signer)

    def _signer(
        self, name: str, digest: str, number: int | None, attested: dict[int, Attestation]
    ) -> str | None:
        if self.effects.get(name) == digest:
            return self.chain.keys.public
        if number is None:
            self.findings.append(row_finding(Code.ROW_INSERTED, name, digest))
            return None
        attestation = attested.get(number)
        if attestation is None or attestation.effects.get(name) != digest:
            attestation = self._afresh(number)
        if attestation is None:
            self.findings.append(ledger_finding(number, number))
            return None
        if (expected := attestation.effects.get(name, DELETED)) != digest:
            code = Code.ROW_INSERTED if expected == DELETED else Code.ROW_EDITED
            self.findings.append(row_finding(code, name, digest))
            return None
        return attestation.signer

    def _afresh(self, number: int) -> Attestation | None:
        return self.chain.attestations(self.connection, {number}, afresh=True).get(number)

    def _notice_deletion(self, name: str, statement: Select[Any], wanted: dict[str, Any]) -> None:
        if name in self.effects:
            return
        number = self._sealed_by(name)
        attestation = None if number is None else self._afresh(number)
        if attestation is None or attestation.effects.get(name, DELETED) == DELETED:
            return
        # Another process may have written or erased it between the reads above.
        gone = not self._rows(statement, wanted)
        if gone and number == self._sealed_by(name):
            self.findings.append(row_finding(Code.ROW_DELETED, name, number))

    def _sealed_by(self, name: str) -> int | None:
        row = direct.first(self.connection, _SEAL, {"target": name})
        return row[0] if row else None


def _named(statement: Select[Any], rows: Iterable[Sequence[Any]]) -> list[Row]:
    names = _column_names(statement)
    return [dict(zip(names, row, strict=True)) for row in rows]


@cache
def _column_names(statement: Select[Any]) -> tuple[str, ...]:
    return tuple(map(str, statement.selected_columns.keys()))


def _batches(keys: Iterable[object]) -> Iterator[list[object]]:
    remaining = iter(keys)
    while batch := list(islice(remaining, _BATCH)):
        yield batch

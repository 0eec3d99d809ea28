"""Change memories and records inside the transaction that appends the entry sealing them."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from typing import TypeVar, overload

from sqlalchemy import bindparam, delete, update

from memwarden.enforcement import Blocked, Code
from memwarden.ledger.entries import DELETED, MEMORY, PAYLOAD, Entry, row_digest, target
from memwarden.ledger.reader import Reader
from memwarden.store import search, tables
from memwarden.store.models import Json, Memory, Record
from memwarden.store.sessions import Session
from memwarden.store.upsert import upsert
from memwarden.text.canonical import new_salt

R = TypeVar("R", bound=Record)

_M, _R, _P = tables.memories, tables.records, tables.payloads
_ADD_MEMORY = _M.insert()
_SET_MEMORY = update(_M).where(_M.c.id == bindparam("which"))
_DROP_MEMORY = delete(_M).where(_M.c.id == bindparam("id"))
_PUT_RECORD = upsert(_R)
_DROP_RECORD = delete(_R).where(_R.c.kind == bindparam("kind"), _R.c.id == bindparam("id"))
_ERASE_PAYLOAD = update(_P).where(_P.c.entry == bindparam("which"))


class Change(Reader):
    """Also a Reader. It and the reader that it was made from see what has been put."""

    def __init__(self, reader: Reader, entry: int, session: Session, held: ExitStack) -> None:
        super().__init__(reader.connection, reader.chain, reader.team)
        self.findings = reader.findings
        self.held_back = reader.held_back
        self.entry = entry
        """The number that this call's ledger entry will have."""
        self.session = session
        """The caller's session. What is set on it is saved."""
        self.held = held
        """Enter a lock here to hold it until the commit and its follow-ups are over."""
        reader.effects = self.effects
        reader.change = self.change = self
        self.follow_ups: list[Callable[[Entry], Json | None]] = []

    @overload
    def put(self, item: Memory) -> Memory: ...
    @overload
    def put(self, item: R) -> R: ...
    def put(self, item: Memory | Record) -> Memory | Record:
        """Insert or replace. A memory comes back with its `seq`, and is indexed for search."""
        row = item.to_row() | {"salt": new_salt()}
        if isinstance(item, Record):
            self.connection.execute(_PUT_RECORD, row)
            self.effects[target(item.kind, item.id)] = row_digest(row)
            return item
        self._require_known_signer(item)
        self.effects[target(MEMORY, item.id)] = row_digest(row)
        if item.seq:
            self.connection.execute(_SET_MEMORY, row | {"which": item.id})
            return item
        inserted = self.connection.execute(_ADD_MEMORY, row).inserted_primary_key
        assert inserted is not None
        stored = replace(item, seq=inserted[0])
        search.index(self.connection, stored)
        return stored

    def delete(self, item: Memory | Record) -> None:
        if isinstance(item, Record):
            self.delete_record(item.kind, item.id)
            return
        self._require_known_signer(item)
        self.connection.execute(_DROP_MEMORY, {"id": item.id})
        search.unindex(self.connection, item.seq)
        self.effects[target(MEMORY, item.id)] = DELETED

    def delete_record(self, kind: str, record_id: str) -> None:
        self.connection.execute(_DROP_RECORD, {"kind": kind, "id": record_id})
        self.effects[target(kind, record_id)] = DELETED

    def erase_payloads(self, entries: Iterable[int]) -> None:
        """The salt goes with the text, so the entry's hash confirms no guess at it."""
        for number in entries:
            erased = {"which": number, "salt": None, "body": None, "erased_by": self.entry}
            self.connection.execute(_ERASE_PAYLOAD, erased)
            self.effects[target(PAYLOAD, number)] = DELETED

    def after_commit(self, follow_up: Callable[[Entry], Json | None]) -> None:
        """Run it once the entry is durable. What it returns is added to the result."""
        self.follow_ups.append(follow_up)

    def _require_known_signer(self, memory: Memory) -> None:
        if memory.id in self.held_back:
            reason = f"{memory.id} is signed by a key that has not been adopted here."
            raise Blocked(Code.NEEDS_REVIEW, reason)

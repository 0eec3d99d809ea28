"""Read memories and records, serving only those that the ledger seals."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from memwarden.enforcement.audit import Finding, broken_ledger, missing_row, unexpected_row
from memwarden.enforcement.failures import NotFound
from memwarden.ledger.chain import Attestation, Chain
from memwarden.ledger.entries import DELETED, MEMORY, row_digest, target
from memwarden.store import rows
from memwarden.store.database import Connection
from memwarden.store.models import Memory, Record
from memwarden.store.rows import Row, Where
from memwarden.text.display import shorten

if TYPE_CHECKING:
    from memwarden.ledger.change import Change

R = TypeVar("R", bound=Record)
T = TypeVar("T")

_BATCH = 500
_ALL = Where()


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
        fetch = partial(rows.memories_by_id, self.connection, [memory_id])
        return next(iter(self._memories(self._one(target(MEMORY, memory_id), fetch))), None)

    def require_memory(self, memory_id: str) -> Memory:
        if (memory := self.memory(memory_id)) is None:
            raise NotFound(f"There is no memory {shorten(memory_id, 60)!r}.")
        return memory

    def memories(self, ids: Iterable[str]) -> list[Memory]:
        """In the order asked."""
        wanted = list(ids)
        found = {memory.id: memory for memory in self._many(rows.memories_by_id, wanted)}
        return [found[memory_id] for memory_id in wanted if memory_id in found]

    def memories_by_seq(self, seqs: Iterable[int]) -> list[Memory]:
        """In the order asked."""
        wanted = list(seqs)
        found = {memory.seq: memory for memory in self._many(rows.memories_by_seq, wanted)}
        return [found[seq] for seq in wanted if seq in found]

    def versions(self, key: str) -> list[Memory]:
        """Every memory written under `key`, newest first."""
        return self._memories(rows.memories_by_key(self.connection, key))

    def scan(
        self, where: Where = _ALL, *, newest_first: bool = False, page: int = _BATCH
    ) -> Iterator[Memory]:
        """Memories in any state, in write order, a page at a time."""
        pages = rows.memory_pages(self.connection, where, newest_first=newest_first, size=page)
        for found in pages:
            yield from self._memories(found)

    def record(self, model: type[R], record_id: str) -> R | None:
        fetch = partial(rows.record, self.connection, model.kind, record_id)
        found = self._one(target(model.kind, record_id), fetch)
        return next(iter(self._records(model, found)), None)

    def records(self, model: type[R], scope: str | Sequence[str] | None = None) -> list[R]:
        """All of a kind, or those in one or several scopes; the last changed comes last."""
        if scope is None:
            return self._records(model, rows.records(self.connection, model.kind))
        scopes = [scope] if isinstance(scope, str) else scope
        pages = (rows.records(self.connection, model.kind, batch) for batch in _batches(scopes))
        return [record for page in pages for record in self._records(model, page)]

    def knows(self, signer: str) -> bool:
        return self.chain.keys.knows(signer) or signer in self.team

    def was_ours(self, signer: str) -> bool:
        return self.chain.keys.was_ours(signer)

    def is_intact(self, entry: int) -> bool:
        """Whether the ledger has this entry as it was signed, whoever signed it."""
        return bool(self.chain.attestations(self.connection, {entry}))

    def _one(self, name: str, fetch: Callable[[], list[Row]]) -> list[Row]:
        """A row that was asked for by name. It is a finding if it is sealed but gone."""
        if (found := fetch()) or name in self.effects:
            return found
        number = rows.sealed_by(self.connection, name)
        attestation = None if number is None else self._afresh(number)
        if attestation is None or attestation.effects.get(name, DELETED) == DELETED:
            return []
        # Another process may have written or erased it between the reads above.
        if not fetch() and number == rows.sealed_by(self.connection, name):
            self.findings.append(missing_row(name, number))
        return []

    def _many(
        self, fetch: Callable[[Connection, list[T]], list[Row]], keys: list[T]
    ) -> Iterator[Memory]:
        for batch in _batches(keys):
            yield from self._memories(fetch(self.connection, batch))

    def _memories(self, found: Sequence[Row]) -> list[Memory]:
        served = []
        for row, vouched in self._sealed(found):
            memory = Memory.from_row(row)
            # Anyone can make a key, so a stranger's signature lends a memory no trust.
            if not vouched and (memory.confirmed or memory.proofs):
                self.held_back.add(memory.id)
                memory = replace(memory, confirmed=False, proofs=[])
            served.append(memory)
        return served

    def _records(self, model: type[R], found: Sequence[Row]) -> list[R]:
        return [
            model.model_validate_json(row["body"])
            for row, vouched in self._sealed(found)
            if vouched or not model.grants_authority
        ]

    def _sealed(self, found: Sequence[Row]) -> Iterator[tuple[Row, bool]]:
        """The rows that match their seals, each with whether its signer is known."""
        if not found:
            return
        numbers = {row["sealed_by"] for row in found} - {None}
        attested = self.chain.attestations(self.connection, numbers)
        for row in found:
            name, digest = target(row.get("kind", MEMORY), row["id"]), row_digest(row)
            if signer := self._signer(name, digest, row["sealed_by"], attested):
                yield row, self.knows(signer)

    def _signer(
        self, name: str, digest: str, number: int | None, attested: dict[int, Attestation]
    ) -> str | None:
        if self.effects.get(name) == digest:
            return self.chain.keys.public
        if number is None:
            self.findings.append(unexpected_row(name, digest, should_exist=False))
            return None
        attestation = attested.get(number)
        if attestation is None or attestation.effects.get(name) != digest:
            attestation = self._afresh(number)
        if attestation is None:
            self.findings.append(broken_ledger(number, number))
            return None
        if (expected := attestation.effects.get(name, DELETED)) != digest:
            self.findings.append(unexpected_row(name, digest, should_exist=expected != DELETED))
            return None
        return attestation.signer

    def _afresh(self, number: int) -> Attestation | None:
        return self.chain.attestations(self.connection, {number}, afresh=True).get(number)


def _batches(keys: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(keys)
    while batch := list(islice(remaining, _BATCH)):
        yield batch

"""The full audit: replay the ledger, then hold every row to it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from memwarden.call import Call
from memwarden.enforcement import Code
from memwarden.enforcement.audit import Finding, ledger_finding, row_finding
from memwarden.ledger.chain import Chain
from memwarden.ledger.entries import (
    DELETED,
    MEMORY,
    PAYLOAD,
    Entry,
    Link,
    payload_hash,
    read_payload,
    row_digest,
    target,
)
from memwarden.ledger.reader import MEMORY_ROWS, RECORD_ROWS
from memwarden.store import tables

_L, _P = tables.ledger, tables.payloads
_ENTRIES = select(_L, _P.c.salt, _P.c.body).outerjoin(_P, _P.c.entry == _L.c.entry)
_PAGE = 2000


@dataclass
class Audit:
    entries: int = 0
    rows: int = 0
    signers: Counter[str] = field(default_factory=Counter)
    broken: list[list[int]] = field(default_factory=list)
    """Runs of entries that were edited, removed or moved, as [first, last]."""
    expected: dict[str, tuple[str, int]] = field(default_factory=dict)
    """Each row's digest, and the last intact entry that changed it."""
    without_payload: set[int] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)

    def mark_broken(self, first: int, last: int) -> None:
        if self.broken and self.broken[-1][1] >= first - 1:
            self.broken[-1][1] = max(last, self.broken[-1][1])
        else:
            self.broken.append([first, last])


def audit(call: Call) -> Audit:
    connection, found = call.read.connection, Audit()
    with call.site.store.snapshot(connection):
        _replay(connection, call.site.chain, found)
        found.findings += [ledger_finding(first, last) for first, last in found.broken]
        found.findings += [ledger_finding(n, n) for n in sorted(found.without_payload)]
        found.findings += _compare_rows(call, found)
    return found


def _entries(connection: Connection) -> Iterator[tuple[Entry, str | None, str | None]]:
    first_page = statement = _ENTRIES.order_by(_L.c.entry).limit(_PAGE)
    while rows := connection.execute(statement).all():
        yield from ((Entry(*row[:-2]), row[-2], row[-1]) for row in rows)
        statement = first_page.where(_L.c.entry > rows[-1].entry)


def _replay(connection: Connection, chain: Chain, found: Audit) -> None:
    before, before_intact = chain.genesis, True
    for entry, salt, body in _entries(connection):
        found.entries += 1
        number, intact = entry.entry, entry.is_intact(chain.keys.verifies)
        # Numbers may skip after a rollback, but the link to the entry before never does.
        if entry.previous != before.hash and before_intact and intact:
            gap = number - before.entry > 1
            found.mark_broken(before.entry + gap, number - gap)
        if intact:
            found.signers[entry.signer] += 1
            if body is None or payload_hash(salt or "", body) != entry.payload_hash:
                found.without_payload.add(number)
            _apply_effects(entry, found)
        else:
            found.mark_broken(number, number)
        before, before_intact = Link(number, entry.hash), intact


def _apply_effects(entry: Entry, found: Audit) -> None:
    for name, digest in read_payload(entry.effects).items():
        kind, _, row_id = name.partition(":")
        if kind == PAYLOAD:
            found.without_payload.discard(int(row_id))
        else:
            found.expected[name] = (digest, entry.entry)


def _compare_rows(call: Call, found: Audit) -> Iterator[Finding]:
    connection = call.read.connection
    for statement in (MEMORY_ROWS, RECORD_ROWS):
        for row in connection.execute(statement).mappings():
            found.rows += 1
            name, digest = target(row.get("kind", MEMORY), row["id"]), row_digest(row)
            expected, number = found.expected.pop(name, (DELETED, 0))
            sealed_by = row["sealed_by"]
            if digest == expected and sealed_by == number:
                continue
            if sealed_by and not call.site.chain.attestations(connection, {sealed_by}, afresh=True):
                yield ledger_finding(sealed_by, sealed_by)
            else:
                code = Code.ROW_INSERTED if expected == DELETED else Code.ROW_EDITED
                yield row_finding(code, name, digest)
    for name, (expected, number) in found.expected.items():
        if expected != DELETED:
            yield row_finding(Code.ROW_DELETED, name, number)

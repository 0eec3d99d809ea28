"""Append entries, and read them back."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, bindparam, select

from memwarden.enforcement import Code, Mode, Outcome
from memwarden.ledger.entries import PAYLOAD, Entry, Link, genesis, payload_hash
from memwarden.ledger.head import Head
from memwarden.ledger.keys import Keys
from memwarden.store import direct, tables
from memwarden.store.database import Store
from memwarden.store.models import Json
from memwarden.store.upsert import upsert
from memwarden.text.canonical import canonical_json, new_salt, short_hash

_COLUMNS = tables.ledger.c
_TIP = select(_COLUMNS.entry, _COLUMNS.hash).order_by(_COLUMNS.entry.desc()).limit(1)
_BY_NUMBERS = select(tables.ledger).where(_COLUMNS.entry.in_(bindparam("numbers", expanding=True)))
_ADD_ENTRY = tables.ledger.insert()
_PUT_PAYLOAD = upsert(tables.payloads)
_PUT_SEAL = upsert(tables.seals)
_REMEMBERED_ENTRIES = 1024


@dataclass(frozen=True, kw_only=True)
class Decision:
    """What an entry says, less its place in the chain."""

    at: str
    tool: str
    outcome: Outcome
    code: Code | None = None
    role: str
    agent: str
    session: str
    mode: Mode | None = None


@dataclass(frozen=True)
class Attestation:
    """What an intact entry says of the rows that it changed."""

    signer: str
    effects: dict[str, str]


class Chain:
    def __init__(self, store: Store, keys: Keys, home: Path) -> None:
        self.keys = keys
        self.genesis = genesis(store.id)
        self.head = Head(home / "heads" / f"{store.id}-{short_hash(store.location)}")
        self._attested: dict[int, Attestation] = {}

    def tip(self, connection: Connection) -> Link:
        row = direct.first(connection, _TIP, {})
        return Link(*row) if row else self.genesis

    def append(
        self,
        connection: Connection,
        after: Link,
        decision: Decision,
        payload: Json,
        effects: dict[str, str],
    ) -> Entry:
        """Call it inside the write transaction that made `effects`."""
        salt, body = new_salt(), canonical_json(payload)
        unsigned = Entry(
            entry=after.entry + 1,
            **{name: value and str(value) for name, value in vars(decision).items()},
            effects=canonical_json(effects),
            payload_hash=payload_hash(salt, body),
            previous=after.hash,
            signer=self.keys.public,
        )
        digest = unsigned.content_hash()
        entry = unsigned._replace(hash=digest, signature=self.keys.sign(digest))
        number = entry.entry
        direct.run(connection, _ADD_ENTRY, entry._asdict())
        row = {"entry": number, "salt": salt, "body": body, "erased_by": None}
        direct.run(connection, _PUT_PAYLOAD, row)
        sealed = [name for name in effects if not name.startswith(f"{PAYLOAD}:")]
        if sealed:
            connection.execute(_PUT_SEAL, [{"target": name, "entry": number} for name in sealed])
        return entry

    def entries(self, connection: Connection, numbers: Iterable[int]) -> dict[int, Entry]:
        rows = direct.rows(connection, _BY_NUMBERS, {"numbers": list(numbers)})
        return {row[0]: Entry(*row) for row in rows}

    def attestations(
        self, connection: Connection, numbers: set[int], *, afresh: bool = False
    ) -> dict[int, Attestation]:
        """For each of these entries that exists and is intact."""
        if len(self._attested) > _REMEMBERED_ENTRIES:
            self._attested = {}
        remembered = self._attested
        found = {} if afresh else {n: remembered[n] for n in numbers if n in remembered}
        if missing := numbers - found.keys():
            for number, entry in self.entries(connection, missing).items():
                if entry.is_intact(self.keys.verifies):
                    attestation = Attestation(entry.signer, json.loads(entry.effects))
                    found[number] = remembered[number] = attestation
        return found

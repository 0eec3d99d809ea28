"""Memories and records as the rest of the program sees them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from memwarden.text.canonical import canonical_json, new_id

Json = dict[str, Any]
State = Literal["live", "superseded", "released", "retracted"]

_JSON_COLUMNS = ("proofs", "derived_from", "attributes")
_FLAG_COLUMNS = ("confirmed", "pinned")

TOPIC = "topic"
"""The attribute that keeps a replacement's description, by which it is found too."""


@dataclass(frozen=True, kw_only=True)
class Memory:
    """Its status is not here: that depends on the caller's tree, so it is derived."""

    id: str = field(default_factory=lambda: new_id("m"))
    seq: int = 0
    """Write order, never reused. 0 until it is stored."""
    type: str
    summary: str
    detail: str | None = None
    key: str | None = None
    source: str | None = None
    author: str
    thread: str
    """The session or document in which write order means something."""
    created_at: str
    confirmed: bool = False
    proofs: list[Json] = field(default_factory=list)
    """Evidence that the server checked and found to bear on the summary."""
    state: State = "live"
    retired_at: str | None = None
    superseded_by: str | None = None
    pinned: bool = False
    expires_at: str | None = None
    derived_from: list[str] = field(default_factory=list)
    attributes: Json = field(default_factory=dict)

    def is_live(self, now: str) -> bool:
        expired = self.expires_at is not None and self.expires_at <= now and not self.pinned
        return self.state == "live" and not expired

    def to_row(self) -> Json:
        row = {name: value for name, value in vars(self).items() if name != "seq"}
        row.update({name: canonical_json(row[name]) for name in _JSON_COLUMNS})
        row.update({name: int(row[name]) for name in _FLAG_COLUMNS})
        return row

    @classmethod
    def from_row(cls, row: Mapping[Any, Any]) -> "Memory":
        values = {name: row[name] for name in cls.__dataclass_fields__}
        values.update({name: _parsed(row[name]) for name in _JSON_COLUMNS})
        values.update({name: bool(row[name]) for name in _FLAG_COLUMNS})
        return cls(**values)


def _parsed(column: str) -> Any:
    """Most are empty, and each call reads dozens."""
    return [] if column == "[]" else {} if column == "{}" else json.loads(column)


class Record(BaseModel):
    """Subclass it with a new `kind`. A later release may add fields, with defaults."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: ClassVar[str]
    grants_authority: ClassVar[bool] = False
    """If so, it counts only when a known key signed it."""

    id: str = Field(pattern=r"^[A-Za-z0-9_.-]{1,80}$")
    """Goes into a ledger entry, so it must hold no user's text: hash any that it depends on."""
    scope: str = ""
    """What it belongs to, such as a memory's id. Indexed."""

    def to_row(self) -> Json:
        body = canonical_json(self.model_dump(mode="json"))
        return {"kind": self.kind, "id": self.id, "scope": self.scope, "body": body}


def read_payload(body: str | None) -> Json:
    """Empty if it was erased, or damaged: the auditor reports the latter."""
    try:
        payload = json.loads(body or "")
    except ValueError:
        return {}
    return payload if isinstance(payload, dict) else {}

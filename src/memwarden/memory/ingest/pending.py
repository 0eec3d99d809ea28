"""Claims that one call had no room for. They wait, extracted, for the sleep cycle."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from memwarden.ledger.change import Change
from memwarden.ledger.reader import Reader
from memwarden.memory.forget.traces import ERASED
from memwarden.memory.ingest.claims import Claim
from memwarden.store.models import Record
from memwarden.text.canonical import new_id

BATCH = 500


class Document(BaseModel):
    """What the claims of one text share."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    thread: str
    author: str
    source: str | None
    received_at: str


class PendingText(Record):
    """Each claim is a text of its own, so that a purge takes only those that it is about."""

    kind: ClassVar[str] = "pending_text"

    document: Document
    place: int
    claims: list[Claim]

    @property
    def unerased(self) -> list[Claim]:
        return [c for c in self.claims if ERASED not in (c.text, c.speaker, self.document.source)]


def put_by(change: Change, document: Document, claims: Sequence[Claim]) -> None:
    for place in range(0, len(claims), BATCH):
        batch = list(claims[place : place + BATCH])
        change.put(PendingText(id=new_id("t"), document=document, place=place, claims=batch))


def count_waiting(read: Reader) -> int:
    return sum(len(batch.unerased) for batch in read.records(PendingText))

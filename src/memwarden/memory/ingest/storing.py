"""Store claims: merge repeats, raise conflicts, and leave the overflow for sleep."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from memwarden.ledger.change import Change
from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.conflicts import conflicting, record_conflicts
from memwarden.memory.beliefs.records import belief_in, beliefs_in, stated_at
from memwarden.memory.forget.traces import ERASED
from memwarden.memory.ingest.claims import Claim, Dropped, Why
from memwarden.memory.ingest.repeats import Wordings, wording
from memwarden.store.models import Json, Memory, Record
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


STORED_A_CALL = 2 * BATCH
_CHECKED_A_CALL = 100  # for conflicts; sleep examines the rest
_CHECKED_CHARS = 600
_NEIGHBOURS = 25


@dataclass
class Stored:
    memories: list[Memory] = field(default_factory=list)
    repeats: list[Dropped] = field(default_factory=list)
    restated: list[Memory] = field(default_factory=list)
    conflicts: list[Json] = field(default_factory=list)
    pending: int = 0


@dataclass
class _Item:
    claim: Claim
    make: Callable[[Claim], Memory]
    rivals: list[Memory] = field(default_factory=list)

    @cached_property
    def memory(self) -> Memory:
        """Made on demand, as most claims of a long text only wait."""
        return self.make(self.claim)


class Storing:
    """Make it outside the transaction, as that is the slow part, and `apply` it inside."""

    def __init__(
        self,
        read: Reader,
        now: str,
        wordings: Wordings,
        find_conflicts: Callable[[str], list[Memory]],
        document: Document,
        claims: Sequence[Claim],
    ) -> None:
        self._read = read
        self._now = now
        self._wordings = wordings
        self._find_conflicts = find_conflicts
        self._document = document
        self._items: dict[str, _Item] = {}
        self._said_twice: list[Dropped] = []
        for claim in claims:
            # The last mention counts, so that "A, then B, then A again" ends on A.
            if earlier := self._items.pop(said := wording(claim.text), None):
                self._said_twice.append(Dropped(earlier.claim.text, Why.REPEAT))
            self._items[said] = _Item(claim, self._as_memory)
        self._wordings.catch_up(self._read)

    def look_for_conflicts(self) -> None:
        twins, waiting = self._twins(self._read), _waiting(self._read)
        # A whole text that is known already is being read again, not said again.
        reread = len(self._items) > 1 and all(
            twins[said] or said in waiting for said in self._items
        )
        before: list[Memory] = []
        for said, item in self._items.items():
            if len(before) == _CHECKED_A_CALL:
                break
            if said in waiting:
                continue
            if twins[said] and not self._is_later(item.claim, twins[said][-1], reread=reread):
                continue
            text = item.claim.text[:_CHECKED_CHARS]
            item.rivals = self._find_conflicts(text)
            item.rivals += conflicting(text, before[-_NEIGHBOURS:])
            before.append(item.memory)

    def apply(self, change: Change, *, taking_up: bool = False) -> Stored:
        """Looks for repeats afresh, since another process may have stored the same text."""
        stored, twins = Stored(repeats=list(self._said_twice)), self._twins(change)
        waiting = set() if taking_up else _waiting(change)
        overflow: list[Claim] = []
        for said, item in self._items.items():
            if twin := self._repeated(change, item.claim, twins[said]):
                self._merge(change, item, twin, stored)
            elif said in waiting:
                stored.repeats.append(Dropped(item.claim.text, Why.REPEAT))
            elif len(stored.memories) < STORED_A_CALL:
                stored.memories.append(change.put(item.memory))
                self._raise_conflicts(change, stored.memories[-1], item.rivals, stored)
            else:
                overflow.append(item.claim)
        put_by(change, self._document, overflow)
        stored.pending = len(overflow)
        return stored

    def _as_memory(self, claim: Claim) -> Memory:
        return Memory(
            type="claim",
            summary=claim.text,
            source=self._document.source,
            author=self._document.author,
            thread=self._document.thread,
            created_at=self._now,
            attributes=claim.model_dump(exclude={"text", "same_as"}, exclude_none=True),
        )

    def _twins(self, read: Reader) -> dict[str, list[Memory]]:
        twins = self._wordings.find(read, self._items)
        for said, item in self._items.items():
            if item.claim.same_as and not twins[said]:
                twins[said] = read.memories([item.claim.same_as])
        return twins

    def _repeated(self, change: Change, claim: Claim, twins: list[Memory]) -> Memory | None:
        """The memory that makes it no news. What was released or retracted stays so."""
        if live := [twin for twin in twins if twin.is_live(self._now)]:
            return live[-1]
        if not twins or twins[-1].state in ("released", "retracted"):
            return twins[-1] if twins else None
        successors = change.memories(filter(None, [twins[-1].superseded_by]))
        dates = [stated_at(twins[-1], belief_in(change, twins[-1].id))]
        dates += [m.attributes.get("occurred_at", "") for m in (twins[-1], *successors)]
        return None if (claim.occurred_at or "") > max(dates) else twins[-1]

    def _is_later(self, claim: Claim, twin: Memory, *, reread: bool) -> bool:
        if claim.occurred_at is None or claim.occurred_at > self._now:
            return not reread
        return claim.occurred_at > stated_at(twin, belief_in(self._read, twin.id))

    def _merge(self, change: Change, item: _Item, twin: Memory, stored: Stored) -> None:
        live = twin.is_live(self._now)
        if live and item.rivals and self._restate(change, item, twin, stored):
            stored.restated.append(twin)
        else:
            why = Why.REPEAT if live else Why.RETIRED
            stored.repeats.append(Dropped(item.claim.text, why, twin.id))

    def _restate(self, change: Change, item: _Item, twin: Memory, stored: Stored) -> bool:
        """A value that comes back after it was contradicted becomes the later word again."""
        rivals = change.memories(rival.id for rival in item.rivals)
        beliefs = beliefs_in(change, [twin.id, *(rival.id for rival in rivals)])
        then = (stated_at(twin, beliefs[twin.id]), twin.seq)
        now = min(item.claim.occurred_at or self._now, self._now)
        said = ((stated_at(rival, beliefs[rival.id]), rival.seq) for rival in rivals)
        if not any(then < between and between[0] <= now for between in said):
            return False
        self._raise_conflicts(change, twin, rivals, stored)
        change.put(belief_in(change, twin.id).model_copy(update={"restated_at": now}))
        return True

    def _raise_conflicts(
        self, change: Change, memory: Memory, rivals: list[Memory], stored: Stored
    ) -> None:
        raised = record_conflicts(change, memory, rivals, self._now) if rivals else []
        stored.conflicts += [other | {"with": memory.id} for other in raised]


def _waiting(read: Reader) -> set[str]:
    return {wording(claim.text) for batch in read.records(PendingText) for claim in batch.unerased}


class Intake:
    """The oldest waiting claims that one sleep may store. Make it outside the transaction."""

    def __init__(
        self, read: Reader, storing: Callable[[Document, Sequence[Claim]], Storing]
    ) -> None:
        batches = sorted(read.records(PendingText), key=lambda b: (b.document.received_at, b.place))
        self._due = [
            (b, storing(b.document, b.unerased)) for b in batches[: STORED_A_CALL // BATCH]
        ]

    def apply(self, change: Change) -> list[str]:
        """A batch that a purge has changed since it was read waits for the next cycle."""
        taken_up = []
        for batch, storing in self._due:
            if change.record(PendingText, batch.id) == batch:
                change.delete(batch)
                taken_up += [memory.id for memory in storing.apply(change, taking_up=True).memories]
        return taken_up

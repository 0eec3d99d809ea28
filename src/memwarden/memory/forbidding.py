"""Constraints that forbid paths or commands. One binds only while it is live and confirmed."""

from dataclasses import replace

from pydantic import ValidationError

from memwarden.enforcement.forbidden import Rule
from memwarden.ledger.reader import Reader
from memwarden.reading.forbids import FORBIDS, Forbids
from memwarden.store.models import Memory
from memwarden.store.rows import Where

_CONFIRMED_BY = "confirmed_by"
_BINDING = Where(types=("constraint",), confirmed=True, live=True, attributes=[FORBIDS])


def forbids_of(memory: Memory) -> Forbids | None:
    if memory.type != "constraint" or FORBIDS not in memory.attributes:
        return None
    try:
        return Forbids.model_validate(memory.attributes[FORBIDS])
    except ValidationError:  # earlier releases imported any attribute unread
        return None


def confirmed_by(memory: Memory, operator: str) -> Memory:
    """A refusal names who confirmed the rule, who need not be its author."""
    named = {_CONFIRMED_BY: operator} if FORBIDS in memory.attributes else {}
    return replace(memory, confirmed=True, attributes=memory.attributes | named)


def binding_rules(read: Reader, now: str) -> list[Rule]:
    return [
        Rule(
            memory.id,
            memory.summary,
            memory.attributes.get(_CONFIRMED_BY, memory.author),
            tuple(forbids.paths),
            tuple(forbids.commands),
        )
        for memory in read.scan(_BINDING)
        # The reader withdraws a confirmation that a stranger signed.
        if memory.confirmed and memory.is_live(now) and (forbids := forbids_of(memory))
    ]

"""Decide what each imported memory becomes. Only the operator's import carries any authority."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.evidence.proof import RequireAccepted, gather
from memwarden.ledger.change import Change
from memwarden.ledger.entries import MEMORY, target
from memwarden.memory import write
from memwarden.memory.beliefs.records import conflict_id
from memwarden.memory.facts import establish_fact
from memwarden.memory.standing import standing
from memwarden.memory.transfer.incoming import Portable
from memwarden.memory.transfer.rule_files import FILES, was_dropped, with_names
from memwarden.store import tables
from memwarden.store.models import Memory
from memwarden.text.canonical import canonical_json, new_id, short_hash, timestamp
from memwarden.text.secrets import find_secret

_OUR_ID = re.compile(r"m_[0-9a-f]{12}")
Identity = tuple[str, str, str | None]


@dataclass
class Verdict:
    """With no `memory` and no `refusal`, the store has it already."""

    given: Portable
    memory: Memory | None = None
    known_as: str | None = None
    refusal: str | None = None
    note: str | None = None


def decide(call: Call, given: Sequence[Portable]) -> list[Verdict]:
    """Reads the store, but no file, and runs nothing: a preview shows this."""
    known = _Known(call)
    verdicts = [_decide(call, each, known) for each in given]
    ids = {v.given.id: v.memory.id for v in verdicts if v.memory}
    if call.caller.is_operator:  # an agent cannot write itself into an existing history
        ids = {v.given.id: v.known_as for v in verdicts if v.known_as} | ids
    for verdict in verdicts:
        if verdict.memory:
            verdict.memory = _linked(verdict.memory, verdict.given, ids)
    return verdicts


def files_holding(verdicts: Sequence[Verdict], files: Collection[str]) -> dict[str, set[str]]:
    """For each rule's id, which of these instruction files have it."""
    held = defaultdict(set)
    for verdict in verdicts:
        rule_id = verdict.memory.id if verdict.memory else verdict.known_as
        if (
            rule_id
            and (source := verdict.given.source)
            and source in files
            and not verdict.given.id
        ):
            held[rule_id].add(source)
    return dict(held)


def tie_to_code(call: Call, verdicts: Sequence[Verdict], held: dict[str, set[str]]) -> None:
    """Give each new rule its files, and what it names in the project."""
    new = [(v, v.memory) for v in verdicts if v.memory and v.memory.id in held]
    for (verdict, _), rule in zip(new, with_names(call, [rule for _, rule in new]), strict=True):
        verdict.memory = replace(rule, attributes=rule.attributes | {FILES: sorted(held[rule.id])})


def recheck_evidence(call: Call, verdicts: Sequence[Verdict], accepted: RequireAccepted) -> None:
    """A fact is proved again, or becomes a claim. Any other memory cites what still holds."""
    for verdict in verdicts:
        memory = verdict.memory
        if memory is None or "offered" not in memory.attributes or not call.caller.is_operator:
            continue
        attributes = dict(memory.attributes)
        offered = attributes.pop("offered")
        if memory.type != "fact":
            if len(proofs := gather(call, memory.summary, offered)) == len(offered):
                verdict.memory = replace(memory, proofs=proofs, attributes=attributes)
            continue
        unproved = "fact" if memory.confirmed else "claim"
        try:
            found = establish_fact(call, memory.summary, offered, accepted=accepted)
        except Blocked as blocked:
            verdict.memory, verdict.note = replace(memory, type=unproved), blocked.refusal.reason
            continue
        kind = "fact" if found.proved else unproved
        verdict.memory = replace(memory, type=kind, proofs=found.proofs, attributes=attributes)
        verdict.note = None if found.proved else found.why_not


def check_ranks(call: Call, verdicts: Sequence[Verdict]) -> None:
    """Also rechecks the files behind each rival, so that this need not happen under the lock."""
    for verdict in verdicts:
        if verdict.memory:
            _placed(call, verdict, verdict.memory)


def store_all(call: Call, change: Change, verdicts: Sequence[Verdict]) -> None:
    known = _Known(call)  # another import may have run since we decided
    for verdict in verdicts:
        if verdict.memory and (twin := known.twin_of(verdict.given)):
            verdict.memory, verdict.known_as = None, twin
        if verdict.memory and (placed := _placed(call, verdict, verdict.memory)):
            verdict.memory = write.store(call, change, *placed)
    if call.caller.is_operator:
        _store_disputes(
            change, [v.given for v in verdicts if v.memory and v.memory.id == v.given.id]
        )


def _store_disputes(change: Change, restored: Sequence[Portable]) -> None:
    """Only among memories that arrived together, so that none here is changed from outside."""
    ids = {given.id for given in restored}
    for given in restored:
        if given.belief and given.belief.id == given.belief.scope == given.id:
            rivals = {other: stage for other, stage in given.belief.rivals.items() if other in ids}
            change.put(given.belief.model_copy(update={"rivals": rivals}))
        for conflict in given.conflicts:
            if given.id in conflict.memories and ids.issuperset(conflict.memories):
                change.put(conflict.model_copy(update={"id": conflict_id(*conflict.memories)}))


class _Known:
    """Every state counts, so that importing again does not bring back what was released."""

    def __init__(self, call: Call) -> None:
        self.texts = {_identity(m): m.id for m in call.read.scan() if not was_dropped(m)}
        sealed = tables.seals.c.target
        ever = select(sealed).where(sealed.startswith(target(MEMORY, "")))
        self.ids = {name.partition(":")[2] for name in call.read.connection.scalars(ever)}

    def twin_of(self, given: Portable) -> str | None:
        """A purged memory's id stays known, so an old export does not bring it back."""
        return given.id if given.id in self.ids else self.texts.get(_identity(given))


def _identity(memory: Memory | Portable) -> Identity:
    return (
        " ".join(memory.summary.split()),
        " ".join((memory.detail or "").split()),
        memory.key or None,
    )


def _decide(call: Call, given: Portable, known: _Known) -> Verdict:
    if twin := known.twin_of(given):
        return Verdict(given, known_as=twin)
    try:
        if kind := find_secret(canonical_json(given.model_dump())):
            call.gate.refuse(Code.SECRET_DETECTED, f"It holds a secret ({kind}).")
    except Blocked as blocked:
        return Verdict(given, refusal=blocked.refusal.reason)
    memory = _as_memory(call, given)
    known.ids.add(memory.id)
    if given.id is None:  # a store's own rows stay apart even where their texts are equal
        known.texts[_identity(given)] = memory.id
    return Verdict(given, memory, note=_note(call, given, memory))


def _as_memory(call: Call, given: Portable) -> Memory:
    trusted = call.caller.is_operator
    confirmed = trusted and given.confirmed
    may_be_fact = confirmed or (trusted and bool(given.evidence))
    offered = {"offered": [(each.type, each.content) for each in given.evidence]}
    attributes = {k: v for k, v in given.attributes.items() if k not in ("offered", "replaces")}
    return Memory(
        id=given.id if given.id and _OUR_ID.fullmatch(given.id) else new_id("m"),
        type="claim" if given.type == "fact" and not may_be_fact else given.type,
        summary=given.summary,
        detail=given.detail,
        key=given.key or None,
        source=given.source,
        author=_author(call, given, confirmed),
        thread=(trusted and given.thread) or short_hash(call.session.id, given.source),
        created_at=min(_stored(given.created_at) or call.at, call.at),
        confirmed=confirmed,
        state=given.state,
        retired_at=None if given.state == "live" else _stored(given.retired_at) or call.at,
        pinned=trusted and given.pinned,
        expires_at=_stored(given.expires_at),
        attributes=(attributes if trusted else {}) | (offered if given.evidence else {}),
    )


def _author(call: Call, given: Portable, confirmed: bool) -> str:
    if not call.caller.is_operator:
        return call.caller.label
    return given.author or (call.caller.label if confirmed else "import")


def _note(call: Call, given: Portable, memory: Memory) -> str | None:
    if given.type != "fact":
        return None
    if memory.type == "fact":
        return "Its evidence will be rechecked." if given.evidence else None
    return "memory_promote can recheck it." if given.evidence else "It has no evidence."


def _linked(memory: Memory, given: Portable, ids: dict[str | None, str]) -> Memory:
    def translated(names: Sequence[str | None]) -> Iterator[str]:
        return (ids[name] for name in names if name in ids and name and ids[name] != memory.id)

    replaces = list(translated(given.replaces))
    return replace(
        memory,
        superseded_by=next(translated([given.superseded_by]), None),
        derived_from=list(translated(given.derived_from)),
        attributes=memory.attributes | ({"replaces": replaces} if replaces else {}),
    )


def _placed(call: Call, verdict: Verdict, memory: Memory) -> tuple[Memory, list[Memory]] | None:
    """The memory and what its key replaces. None, with the verdict refused, if it is outranked."""
    if memory.key is None or memory.state != "live":
        return memory, []
    rivals = [rival for rival in call.read.versions(memory.key) if rival.state == "live"]
    try:
        for rival in rivals:
            if (rank := standing(call, rival)) > standing(call, memory):
                call.gate.refuse(Code.OUTRANKED, f"{rival.id} has its key, and is {rank.word}.")
    except Blocked as blocked:
        verdict.memory, verdict.refusal = None, blocked.refusal.reason
        return None
    if newer := next((rival for rival in rivals if rival.created_at > memory.created_at), None):
        verdict.note = f"Kept as history: {newer.id} has its key, and is newer."
        return replace(memory, state="superseded", retired_at=call.at, superseded_by=newer.id), []
    return memory, rivals


def _stored(moment: datetime | None) -> str | None:
    return timestamp(moment) if moment else None

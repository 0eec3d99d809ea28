"""Decide what each imported memory becomes. Only the operator's import carries any authority."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from memwarden.enforcement import Blocked, Gate, Refusals
from memwarden.enforcement import memory as rules
from memwarden.ledger.change import Change
from memwarden.ledger.reader import Reader
from memwarden.memory import lifecycle
from memwarden.memory.beliefs.records import conflict_id
from memwarden.memory.forbidding import confirmed_by, forbids_of
from memwarden.memory.proving import Proving
from memwarden.memory.standing import Standings
from memwarden.memory.transfer.incoming import Portable
from memwarden.memory.transfer.rule_files import FILES, RuleFiles, was_dropped
from memwarden.project.caller import Caller
from memwarden.reading.forbids import FORBIDS
from memwarden.store import rows
from memwarden.store.models import Memory
from memwarden.text.canonical import canonical_json, new_id, short_hash, timestamp
from memwarden.text.secrets import find_secret

_OUR_ID = re.compile(r"m_[0-9a-f]{12}")
Identity = tuple[str, str, str | None, str]


@dataclass
class Verdict:
    """With no `memory` and no `refusal`, the store has it already."""

    given: Portable
    memory: Memory | None = None
    known_as: str | None = None
    refusal: str | None = None
    note: str | None = None


class _Known:
    """Every state counts, so that importing again does not bring back what was released."""

    def __init__(self, read: Reader) -> None:
        self.texts = {_identity(m): m.id for m in read.scan() if not was_dropped(m)}
        self.ids = rows.memory_ids_ever(read.connection)

    def twin_of(self, given: Portable) -> str | None:
        """A purged memory's id stays known, so an old export does not bring it back."""
        return given.id if given.id in self.ids else self.texts.get(_identity(given))


@dataclass
class Importer:
    read: Reader
    now: str
    caller: Caller
    gate: Gate
    standings: Standings
    proving: Proving
    rule_files: RuleFiles
    session_id: str

    def decide(self, given: Sequence[Portable]) -> list[Verdict]:
        """Reads the store, but no file, and runs nothing: a preview shows this."""
        known = _Known(self.read)
        verdicts = [self._decide(each, known) for each in given]
        ids = {v.given.id: v.memory.id for v in verdicts if v.memory}
        if self.caller.is_operator:  # an agent cannot write itself into an existing history
            ids = {v.given.id: v.known_as for v in verdicts if v.known_as} | ids
        for verdict in verdicts:
            if verdict.memory:
                verdict.memory = _linked(verdict.memory, verdict.given, ids)
        return verdicts

    def tie_to_code(self, verdicts: Sequence[Verdict], held: dict[str, set[str]]) -> None:
        """Give each new rule its files, and what it names in the project."""
        new = [(v, v.memory) for v in verdicts if v.memory and v.memory.id in held]
        for (verdict, _), rule in zip(
            new, self.rule_files.with_names([rule for _, rule in new]), strict=True
        ):
            verdict.memory = replace(
                rule, attributes=rule.attributes | {FILES: sorted(held[rule.id])}
            )

    def recheck_evidence(self, verdicts: Sequence[Verdict]) -> None:
        """An agent's import has none of its evidence tried."""
        for verdict in verdicts:
            if (
                verdict.memory
                and "offered" in verdict.memory.attributes
                and self.caller.is_operator
            ):
                was_fact = verdict.memory.type == "fact"
                verdict.memory, why_not = self.proving.imported(verdict.memory)
                verdict.note = why_not if was_fact else verdict.note

    def check_ranks(self, verdicts: Sequence[Verdict]) -> None:
        """Also rechecks the files behind each rival, before the store is locked."""
        for verdict in verdicts:
            if verdict.memory:
                self._placed(verdict, verdict.memory)

    def store_all(self, change: Change, verdicts: Sequence[Verdict]) -> None:
        known = _Known(self.read)  # another import may have run since we decided
        for verdict in verdicts:
            if verdict.memory and (twin := known.twin_of(verdict.given)):
                verdict.memory, verdict.known_as = None, twin
            if verdict.memory and (placed := self._placed(verdict, verdict.memory)):
                verdict.memory = lifecycle.store(change, self.standings, *placed, self.now)
        if self.caller.is_operator:
            _store_disputes(
                change, [v.given for v in verdicts if v.memory and v.memory.id == v.given.id]
            )

    def _decide(self, given: Portable, known: _Known) -> Verdict:
        if twin := known.twin_of(given):
            return Verdict(given, known_as=twin)
        secret = find_secret(canonical_json(given.model_dump()))
        if refusal := self._refusal(rules.importing(secret)):
            return Verdict(given, refusal=refusal)
        memory = self._as_memory(given)
        known.ids.add(memory.id)
        if given.id is None:  # a store's own rows stay apart even where their texts are equal
            known.texts[_identity(given)] = memory.id
        return Verdict(given, memory, note=self._note(given, memory))

    def _as_memory(self, given: Portable) -> Memory:
        trusted = self.caller.is_operator
        confirmed = trusted and given.confirmed
        may_be_fact = confirmed or (trusted and bool(given.evidence))
        offered = {"offered": [(each.type, each.content) for each in given.evidence]}
        attributes = {k: v for k, v in given.attributes.items() if k not in ("offered", "replaces")}
        if not trusted:  # what it would forbid stays, as a proposal
            attributes = {k: v for k, v in attributes.items() if k == FORBIDS}
        memory = Memory(
            id=given.id if given.id and _OUR_ID.fullmatch(given.id) else new_id("m"),
            type="claim" if given.type == "fact" and not may_be_fact else given.type,
            summary=given.summary,
            detail=given.detail,
            key=given.key or None,
            source=given.source,
            author=self._author(given, confirmed),
            thread=(trusted and given.thread) or short_hash(self.session_id, given.source),
            created_at=min(_stored(given.created_at) or self.now, self.now),
            confirmed=confirmed,
            state=given.state,
            retired_at=None if given.state == "live" else _stored(given.retired_at) or self.now,
            pinned=trusted and given.pinned,
            expires_at=_stored(given.expires_at),
            attributes=attributes | (offered if given.evidence else {}),
        )
        return confirmed_by(memory, self.caller.label) if confirmed else memory

    def _author(self, given: Portable, confirmed: bool) -> str:
        if not self.caller.is_operator:
            return self.caller.label
        return given.author or (self.caller.label if confirmed else "import")

    def _note(self, given: Portable, memory: Memory) -> str | None:
        if forbids := forbids_of(memory):
            return (
                f"{'It forbids' if memory.confirmed else 'Once confirmed, it forbids'} {forbids}."
            )
        if given.type != "fact":
            return None
        if memory.type == "fact":
            return "Its evidence will be rechecked." if given.evidence else None
        return "memory_promote can recheck it." if given.evidence else "It has no evidence."

    def _placed(self, verdict: Verdict, memory: Memory) -> tuple[Memory, list[Memory]] | None:
        """The memory and what its key replaces. None, and a refused verdict, if outranked."""
        if memory.key is None or memory.state != "live":
            return memory, []
        rivals = lifecycle.live_under(self.read, memory.key)
        ours, theirs = self.standings.of(memory), self.standings.by_id(rivals)
        if refusal := self._refusal(rules.taking_key(ours, theirs)):
            verdict.memory, verdict.refusal = None, refusal
            return None
        if newer := next((rival for rival in rivals if rival.created_at > memory.created_at), None):
            verdict.note = f"Kept as history: {newer.id} has its key, and is newer."
            return lifecycle.superseded(memory, newer.id, self.now), []
        return memory, rivals

    def _refusal(self, refusals: Refusals) -> str | None:
        """The reason, as one memory's refusal does not end the import."""
        try:
            self.gate.enforce(refusals)
        except Blocked as blocked:
            return blocked.refusal.reason
        return None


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


def _identity(memory: Memory | Portable) -> Identity:
    return (
        " ".join(memory.summary.split()),
        " ".join((memory.detail or "").split()),
        memory.key or None,
        canonical_json(memory.attributes.get(FORBIDS)),
    )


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


def _stored(moment: datetime | None) -> str | None:
    return timestamp(moment) if moment else None

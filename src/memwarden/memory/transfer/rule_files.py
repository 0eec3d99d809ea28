"""Keep the store in step with the instruction files that are imported."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import select

from memwarden.call import Call
from memwarden.evidence.named import NAMES, Tree
from memwarden.ledger.change import Change
from memwarden.memory.transfer.markdown import folder_of, without_scope
from memwarden.memory.transfer.mentions import mentions
from memwarden.memory.transfer.naming import Namer
from memwarden.store import tables
from memwarden.store.models import Memory

FILES = "files"
"""The attribute that lists the instruction files in which a rule stands."""


@dataclass(frozen=True)
class Revision:
    before: Memory
    after: Memory

    @property
    def retires(self) -> bool:
        return self.after.state != "live"


def was_dropped(memory: Memory) -> bool:
    """Its files no longer have it. Unlike one that a person released, it may be imported again."""
    return memory.state != "live" and memory.attributes.get(FILES) == []


def with_names(call: Call, rules: Sequence[Memory]) -> list[Memory]:
    """Each with the paths, scripts and symbols of the project that it names."""
    # A plan names what does not exist yet.
    said = [
        [] if rule.type == "plan" else mentions(without_scope(rule.summary), rule.detail or "")
        for rule in rules
    ]
    namer = Namer(Tree.of(call), [mention for each in said for mention in each])
    named = []
    for rule, its_mentions in zip(rules, said, strict=True):
        names = namer.names(its_mentions, folder_of(posixpath.normpath(rule.source or "")))
        stored = {NAMES: [name.model_dump(exclude_none=True) for name in names]} if names else {}
        named.append(replace(rule, attributes=rule.attributes | stored))
    return named


def revisions(call: Call, files: Collection[str], held: Mapping[str, set[str]]) -> list[Revision]:
    """What changes for the stored rules. `held` gives, by id, which of `files` have each now."""
    if not files:
        return []
    ledger = tables.ledger.c
    imports = set(
        call.read.connection.scalars(select(ledger.at).where(ledger.tool == "memory_import"))
    )
    had = {m.id: _files_of(m, imports) for m in call.read.scan() if _may_revise(call, m)}
    before = call.read.memories(id_ for id_, its_files in had.items() if its_files)
    unnamed = [rule for rule in before if FILES not in rule.attributes and rule.id in held]
    named = {rule.id: rule for rule in with_names(call, unnamed)}
    changed = []
    for old in before:
        now = sorted((had[old.id] - set(files)) | held.get(old.id, set()))
        if set(now) != had[old.id] or old.id in named:
            new = named.get(old.id, old)
            new = replace(new, attributes=new.attributes | {FILES: now})
            changed.append(
                Revision(old, new if now else replace(new, state="released", retired_at=call.at))
            )
    return changed


def store_revisions(change: Change, revised: Sequence[Revision]) -> list[Revision]:
    """Leaves out any rule that another call has changed meanwhile."""
    current = [each for each in revised if change.memory(each.before.id) == each.before]
    for revision in current:
        change.put(revision.after)
    return current


def _files_of(memory: Memory, imports: Collection[str]) -> set[str]:
    """`imports` are the times of the store's imports."""
    if isinstance(files := memory.attributes.get(FILES), list):
        return set(map(str, files))
    # Release 0.1.0 kept no list, and a memory written by hand may name the file as its source.
    is_imported = memory.created_at in imports and memory.key is None
    return {memory.source} if is_imported and memory.source else set()


def _may_revise(call: Call, memory: Memory) -> bool:
    is_own = memory.author == call.caller.label and not (
        memory.confirmed or memory.pinned or memory.proofs
    )
    return memory.state == "live" and (call.caller.is_operator or is_own)

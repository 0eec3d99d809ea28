"""Keep the store in step with the instruction files that are imported."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from memwarden.evidence.named import NAMES, Names
from memwarden.ledger.change import Change
from memwarden.ledger.reader import Reader
from memwarden.memory.transfer.markdown import folder_of, without_scope
from memwarden.memory.transfer.naming import Namer, mentions
from memwarden.project.caller import Caller
from memwarden.store import entries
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


@dataclass
class RuleFiles:
    read: Reader
    now: str
    caller: Caller
    names: Names

    def with_names(self, rules: Sequence[Memory]) -> list[Memory]:
        """Each with the paths, scripts and symbols of the project that it names."""
        # A plan names what does not exist yet.
        said = [
            [] if rule.type == "plan" else mentions(without_scope(rule.summary), rule.detail or "")
            for rule in rules
        ]
        namer = Namer(self.names, [mention for each in said for mention in each])
        named = []
        for rule, its_mentions in zip(rules, said, strict=True):
            names = namer.names(its_mentions, folder_of(posixpath.normpath(rule.source or "")))
            stored = (
                {NAMES: [name.model_dump(exclude_none=True) for name in names]} if names else {}
            )
            named.append(replace(rule, attributes=rule.attributes | stored))
        return named

    def revisions(self, files: Collection[str], held: Mapping[str, set[str]]) -> list[Revision]:
        """What changes for stored rules. `held` gives, by id, which of `files` have each now."""
        if not files:
            return []
        imports = entries.times_called(self.read.connection, "memory_import")
        had = {m.id: _files_of(m, imports) for m in self.read.scan() if self._may_revise(m)}
        before = self.read.memories(id_ for id_, its_files in had.items() if its_files)
        unnamed = [rule for rule in before if FILES not in rule.attributes and rule.id in held]
        named = {rule.id: rule for rule in self.with_names(unnamed)}
        changed = []
        for old in before:
            left = sorted((had[old.id] - set(files)) | held.get(old.id, set()))
            if set(left) != had[old.id] or old.id in named:
                new = named.get(old.id, old)
                new = replace(new, attributes=new.attributes | {FILES: left})
                changed.append(
                    Revision(
                        old, new if left else replace(new, state="released", retired_at=self.now)
                    )
                )
        return changed

    def _may_revise(self, memory: Memory) -> bool:
        is_own = memory.author == self.caller.label and not (
            memory.confirmed or memory.pinned or memory.proofs
        )
        return memory.state == "live" and (self.caller.is_operator or is_own)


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

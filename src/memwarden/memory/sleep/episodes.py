"""Consolidate repeated episodes under a summary that says only what they all say."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.contradiction import contradiction
from memwarden.memory.beliefs.records import beliefs_in, is_backed, is_guess, is_summary
from memwarden.memory.recall.search import EPISODIC_TYPES
from memwarden.reading.prose import terms
from memwarden.store.models import Memory
from memwarden.store.rows import Where
from memwarden.text.canonical import new_id
from memwarden.text.display import shorten

AUTHOR = "sleep"
_FEWEST = 3
_MOST = 50
_MOST_GAPS = 2
_RECENT = 5000
_NEW_A_CYCLE = 100
_COMMON_TERM = 200
_NEGATION = re.compile(r"\b(?:no|not|never|without|cannot)\b|n['’]t\b", re.I)


@dataclass
class Group:
    members: list[Memory] = field(default_factory=list)
    core: frozenset[str] = frozenset()
    """The terms that every member has."""
    widest: int = 0

    def admit(self, memory: Memory, its_terms: frozenset[str]) -> bool:
        """A repeat shares at least half of its terms with all the others, and disputes none."""
        core = self.core & its_terms if self.members else its_terms
        widest = max(self.widest, len(its_terms))
        if len(core) < 2 or 2 * len(core) < widest or len(self.members) >= _MOST:
            return False
        # Words in common here and there make no shared statement.
        compared = [memory, *self.members[:1]]
        if any(_shared_wording(m.summary, core).count("…") > _MOST_GAPS for m in compared):
            return False
        for member in self.members[:_FEWEST]:
            opposed = bool(_NEGATION.search(member.summary)) != bool(
                _NEGATION.search(memory.summary)
            )
            if opposed or contradiction(member.summary, memory.summary):
                return False
        self.members.append(memory)
        self.core, self.widest = core, widest
        return True


@dataclass(frozen=True)
class Consolidation:
    summaries: list[Memory]
    outdated: list[Memory]
    """Earlier summaries whose episodes have changed."""


def consolidate(
    read: Reader, now: str, progress: Callable[[str], None], disputed: set[str]
) -> Consolidation:
    earlier = [m for m in read.scan(Where(author=AUTHOR)) if is_summary(m)]
    # A summary that someone hid or pinned is their decision: its episodes are left alone.
    ours = [m for m in earlier if m.state == "live" and not (m.pinned or is_backed(m))]
    theirs = [m for m in earlier if m not in ours and not m.attributes.get("outdated")]
    taken = {source for summary in [*ours, *theirs] for source in summary.derived_from}
    loose = _Pool([m for m in _episodes(read, now, _recent(read), disputed) if m.id not in taken])
    groups, outdated = [], []
    for summary in ours:
        progress("Checking summaries")
        group = Group()
        for source in _episodes(read, now, read.memories(summary.derived_from), disputed):
            group.admit(source, frozenset(terms(source.summary)))
        loose.fill(group)
        if {member.id for member in group.members} != set(summary.derived_from):
            outdated.append(summary)
            groups += [group] if len(group.members) >= _FEWEST else []
    groups += islice(loose.groups(progress), _NEW_A_CYCLE)
    return Consolidation([_summary(now, group) for group in groups], outdated)


def _recent(read: Reader) -> list[Memory]:
    wanted = Where(types=EPISODIC_TYPES, live=True)
    return list(islice(read.scan(wanted, newest_first=True), _RECENT))[::-1]


def _episodes(
    read: Reader, now: str, memories: Sequence[Memory], disputed: set[str]
) -> list[Memory]:
    """A summary would outlive what expires or goes stale, and settle disputes and guesses."""
    beliefs = beliefs_in(read, (memory.id for memory in memories))
    return [
        memory
        for memory in memories
        if memory.is_live(now) and not (memory.expires_at or memory.proofs or is_summary(memory))
        if memory.id not in disputed and not beliefs[memory.id].rivals and not is_guess(memory)
    ]


class _Pool:
    """Episodes that belong to no group yet, indexed by term."""

    def __init__(self, episodes: Sequence[Memory]) -> None:
        self._free = {m.id: (m, frozenset(terms(m.summary))) for m in episodes}
        self._holders: dict[str, list[str]] = defaultdict(list)
        for memory, its_terms in self._free.values():
            for term in its_terms:
                self._holders[term].append(memory.id)

    def groups(self, progress: Callable[[str], None]) -> Iterator[Group]:
        for memory_id in list(self._free):
            progress("Looking for repeats")
            group = Group()
            if memory_id in self._free and group.admit(*self._free.pop(memory_id)):
                self.fill(group)
            if len(group.members) >= _FEWEST:
                yield group

    def fill(self, group: Group) -> None:
        shared = Counter(
            holder
            for term in sorted(group.core)
            for holder in self._holders[term][-_COMMON_TERM:]
            if holder in self._free
        )
        joined = [i for i, _ in shared.most_common(_MOST) if group.admit(*self._free[i])]
        if len(group.members) >= _FEWEST:
            for memory_id in joined:
                del self._free[memory_id]


def _summary(now: str, group: Group) -> Memory:
    members = sorted(group.members, key=lambda memory: memory.seq)
    days = sorted({str(m.attributes.get("occurred_at") or m.created_at)[:10] for m in members})
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    shared = _shared_wording(min(members, key=lambda m: len(m.summary)).summary, group.core)
    return Memory(
        type="observation",
        summary=shorten(f"Noted {len(members)} times {when}: {shared}", 400),
        author=AUTHOR,
        thread=new_id(AUTHOR),
        created_at=now,
        derived_from=[member.id for member in members],
        attributes={"tier": "semantic"},
    )


def _shared_wording(text: str, core: frozenset[str]) -> str:
    """One member's words, with "…" wherever the members differ."""
    words = (word if core.issuperset(terms(word)) else "…" for word in text.split())
    return re.sub(r"…(?: …)+", "…", " ".join(words))

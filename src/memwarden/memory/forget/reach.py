"""Everything that a purge must erase: memories, their past, and whatever quotes them."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from memwarden.enforcement import Outcome
from memwarden.ledger.reader import Reader
from memwarden.memory.forget.finding import strings
from memwarden.memory.forget.traces import Traces
from memwarden.memory.lifecycle import REMAINDER
from memwarden.store import rows
from memwarden.store.models import TOPIC, Memory, read_payload
from memwarden.store.rows import RecordRow

_MEMORY_ID = re.compile(r"\bm_\w+")
# Values from a fixed list, which are nobody's text.
_OUR_WORDS = frozenset({"type", "types", "mode", "how", "action", "status"})


@dataclass
class Reach:
    traces: Traces
    memories: list[Memory]
    payloads: list[int] = field(default_factory=list)
    violations: list[int] = field(default_factory=list)
    """Those of `payloads` that explain a VIOLATION."""
    records: list[RecordRow] = field(default_factory=list)
    """They name an erased memory, or quote it."""
    described: list[str] = field(default_factory=list)
    """Memories that stay, but whose remembered description goes."""
    copies: list[str] = field(default_factory=list)
    """Memories that stay, though they say the same."""

    @property
    def ids(self) -> list[str]:
        return [memory.id for memory in self.memories]

    def __bool__(self) -> bool:
        return bool(self.memories or self.payloads or self.records or self.described)


def find_reach(
    read: Reader, stored: Sequence[Memory], seeds: Collection[str], about: str | None
) -> Reach:
    ids = _family(stored, seeds)
    erased = [memory for memory in stored if memory.id in ids]
    kept = [memory for memory in stored if memory.id not in ids]
    reach = Reach(Traces(about, erased, kept), erased)
    held_by = reach.traces.held_by
    for payload in rows.all_payloads(read.connection):
        violation = payload.outcome == Outcome.VIOLATION
        named = not violation and _names(f"{payload.effects} {payload.body}", ids)
        if named or any(map(held_by, _payload_texts(payload.body))):
            reach.payloads.append(payload.entry)
            reach.violations += [payload.entry] * violation
    for row in rows.all_records(read.connection):
        texts = (row.scope, *strings(read_payload(row.body)))
        if _names(row.body, ids) or any(held_by(text, loosely=False) for text in texts):
            reach.records.append(row)
    said = {memory.summary.casefold() for memory in erased}
    for memory in kept:
        topic = memory.attributes.get(TOPIC)
        if topic and (held_by(topic) or not ids.isdisjoint(memory.attributes.get("replaces", []))):
            reach.described.append(memory.id)
        if memory.summary.casefold() in said:
            reach.copies.append(memory.id)
    return reach


def _names(text: str, ids: set[str]) -> bool:
    return not ids.isdisjoint(_MEMORY_ID.findall(text))


def _payload_texts(body: str) -> Iterator[str]:
    payload = read_payload(body)
    if not payload:
        yield body
    arguments = payload.pop("arguments", None)
    payload.pop("remedy", None)
    yield from strings(payload)
    if isinstance(arguments, dict):
        ours = {k for k in _OUR_WORDS & arguments.keys() if "reason" not in payload}
        arguments = {name: value for name, value in arguments.items() if name not in ours}
        if "reason" in payload:  # a refused call may have had its text anywhere, even as a name
            yield json.dumps(arguments, ensure_ascii=False)
    yield from strings(arguments)


def _family(stored: Sequence[Memory], seeds: Collection[str]) -> set[str]:
    """The seeds, what was derived from them, and the earlier versions of all of those."""
    earlier: dict[str, list[str]] = defaultdict(list)
    derived: dict[str, list[str]] = defaultdict(list)
    remainders = {m.attributes[REMAINDER]: m.id for m in stored if REMAINDER in m.attributes}
    for memory in stored:
        earlier[memory.id] += memory.attributes.get("replaces", [])
        earlier[memory.superseded_by or ""].append(memory.id)
        for source in memory.derived_from:
            derived[source].append(memory.id)
    for remainder, whole in remainders.items():
        earlier[remainder].append(whole)
    versions = _closure(_closure(seeds, derived), earlier)
    # An earlier version's other clauses were never what this purge is about.
    summaries = {i: [d for d in found if d not in remainders] for i, found in derived.items()}
    return _closure(versions, summaries) & {memory.id for memory in stored}


def _closure(start: Iterable[str], links: dict[str, list[str]]) -> set[str]:
    reached, waiting = set(start), list(start)
    while waiting:
        new = set(links.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return reached

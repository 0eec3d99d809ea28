"""Memories a page at a time, for a person. Looking is not use, so it keeps no memory alive."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement

from memwarden.call import Call
from memwarden.memory.beliefs.disputes import unresolved
from memwarden.memory.present import present
from memwarden.memory.recall.search import search
from memwarden.store import tables
from memwarden.store.models import Json, Memory
from memwarden.store.search_rows import Scope

Status = Literal["confirmed", "verified", "cited", "stale", "unverified", "contested"]
Life = Literal["live", "retired", "all"]

_M = tables.memories.c
_MOST_HITS = 200


@dataclass(frozen=True, kw_only=True)
class MemoryFilter:
    text: str = ""
    type: str | None = None
    status: Status | None = None
    life: Life = "live"


def browse(call: Call, wanted: MemoryFilter, cursor: int | None) -> Iterator[tuple[int, Json]]:
    """Newest first, or best first for a search. Each comes with the cursor that follows it."""
    recalled = wanted.text and wanted.life == "live"
    for place, memory in (_recalled if recalled else _scanned)(call, wanted, cursor):
        shown = present(call, memory)
        if wanted.status in (None, shown["status"]):
            yield place, shown


def _recalled(call: Call, wanted: MemoryFilter, cursor: int | None) -> Iterator[tuple[int, Memory]]:
    scope = Scope(call.at, types=(wanted.type,) if wanted.type else ())
    hits, _ = search(call, wanted.text, scope, _MOST_HITS)
    return ((rank, hit.memory) for rank, hit in enumerate(hits, 1) if rank > (cursor or 0))


def _scanned(call: Call, wanted: MemoryFilter, cursor: int | None) -> Iterator[tuple[int, Memory]]:
    """Recall serves no retired memory, so those are matched by the words of their summaries."""
    where = [_M.summary.icontains(word, autoescape=True) for word in wanted.text.split()]
    where += _might_have(call, wanted.status)
    if wanted.type:
        where.append(_M.type == wanted.type)
    if cursor is not None:
        where.append(_M.seq < cursor)
    if wanted.life == "live":
        where.append(_M.state == "live")
    elif wanted.life == "retired":
        where.append((_M.state != "live") | (_M.expires_at <= call.at))
    for memory in call.read.scan(*where, newest_first=True, page=100):
        if wanted.life == "all" or memory.is_live(call.at) == (wanted.life == "live"):
            yield memory.seq, memory


def _might_have(call: Call, status: Status | None) -> list[ColumnElement[bool]]:
    """A status is derived, so the store can only narrow the search."""
    if status == "confirmed":
        return [_M.confirmed == 1]
    if status in ("verified", "cited"):
        return [_M.proofs != "[]"]
    if status == "stale":
        return [(_M.proofs != "[]") | _M.attributes.contains('"names":')]
    if status == "contested":
        return [_M.id.in_({m.id for dispute in unresolved(call) for m in dispute.memories})]
    return []

"""Make large stores quickly: real signed entries and sealed rows, many to a transaction."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cache
from itertools import islice, repeat
from pathlib import Path
from typing import TypeVar

import numpy as np

from memwarden.benchmarks.scratch import Scratch
from memwarden.call import Call
from memwarden.enforcement import Outcome
from memwarden.ledger.chain import Decision
from memwarden.ledger.change import Change
from memwarden.ledger.entries import Link
from memwarden.memory.recall.embedder import OnnxEmbedder
from memwarden.memory.recall.indexes import Indexes
from memwarden.memory.recall.matrix import Floats
from memwarden.memory.recall.models import Model
from memwarden.memory.recall.vectors import VectorIndex
from memwarden.reading.prose import STOP_WORDS, words
from memwarden.store.models import Json, Memory

T = TypeVar("T")

_BATCH = 5000


class WordSums:
    """Stands in for a model by summing its vectors of single words: a scan costs the same."""

    def __init__(self, real: OnnxEmbedder) -> None:
        self.name, self.dimensions, self.floor = real.name, real.dimensions, real.floor
        self._word_vector = cache(real.embed)

    def embed(self, text: str, *, query: bool = False) -> Floats:
        plain = [word for word in words(text) if word.isalpha() and word not in STOP_WORDS]
        return np.asarray(np.sum([self._word_vector(word) for word in plain], axis=0))


def add_notes(scratch: Scratch, notes: Iterable[str], model: str | None) -> None:
    def write(call: Call, change: Change, summary: str) -> Json:
        author, thread = call.caller.label, call.session.id
        change.put(
            Memory(type="note", summary=summary, author=author, thread=thread, created_at=call.at)
        )
        return {"type": "note", "summary": summary}

    with scratch.warden() as warden, warden.reading() as call:
        _append(call, "memory_write", notes, write)
        if model and (files := Model(model, _folder(model)).locate()):
            index = VectorIndex(call.site.store, WordSums(OnnxEmbedder(files, model)))
            index.fill(call.read.connection, call.shared(Indexes).last_seq(call), float("inf"))


def add_entries(scratch: Scratch, count: int) -> None:
    with scratch.warden() as warden, warden.reading() as call:
        _append(call, "memory_status", repeat(None, count), lambda *_: {})


def _append(
    call: Call, tool: str, items: Iterable[T], apply: Callable[[Call, Change, T], Json]
) -> None:
    connection, chain = call.read.connection, call.site.chain
    decision = Decision(
        at=call.at,
        tool=tool,
        outcome=Outcome.ALLOW,
        role=call.caller.role,
        agent=call.caller.label,
        session=call.session.id,
    )
    remaining = iter(items)
    while batch := list(islice(remaining, _BATCH)):
        with call.site.store.writing(connection):
            tip = chain.tip(connection)
            for item in batch:
                change = Change(call.read, tip.entry + 1, call.session, ExitStack())
                payload = {"arguments": apply(call, change, item)}
                entry = chain.append(connection, tip, decision, payload, change.effects)
                tip = Link(entry.entry, entry.hash)
        chain.head.advance(entry)


def _folder(model: str) -> Path | None:
    return Path(model) if Path(model).is_absolute() else None

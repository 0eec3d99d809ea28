"""Seeded notes, and large stores made quickly: real signed entries, many to a transaction."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from itertools import islice, repeat
from pathlib import Path
from typing import TypeVar

import numpy as np

from memwarden.benchmarks.scratch import Scratch
from memwarden.enforcement import Outcome
from memwarden.ledger.chain import Decision
from memwarden.ledger.change import Change
from memwarden.ledger.entries import Link
from memwarden.memory.recall.embedder import OnnxEmbedder
from memwarden.memory.recall.indexes import Indexes
from memwarden.memory.recall.models import Model
from memwarden.memory.recall.vectors import Floats, VectorIndex
from memwarden.reading.prose import STOP_WORDS, words
from memwarden.store.models import Json, Memory
from memwarden.warden import Warden

_PARTS = """
    api database cache queue worker client server test build deploy login session token order
    payment invoice search index export import report upload image email webhook schema migration
    config secret logger metric alert gateway proxy router parser compiler scheduler editor
    dashboard checkout cart catalogue inventory shipping refund coupon profile account team role
    billing audit backup replica cluster container pipeline release branch bundle plugin theme
    widget form table chart calendar comment message feed ranking translation locale currency
"""
_VERBS = """
    uses calls reads writes needs returns retries skips blocks updates validates caches signs
    deletes loads renders wraps polls streams batches compresses encrypts replaces rejects
"""
_QUALITIES = """
    new old slow shared internal public legacy nightly primary secondary temporary remote local
    default optional stale large empty nested regional
"""
_REASONS = (
    "because the {0} timed out under load",
    "until the {0} has been rewritten",
    "so that the {0} stays consistent",
    "whenever the {0} is restarted",
    "after a review of the {0} last spring",
    "unless a flag on the {0} turns it off",
    "to keep the {0} under its memory limit",
    "since customers complained about the {0}",
)
_QUESTIONS = (
    "Why is it that the {quality} {a} {verb} the {b}?",
    "What did we decide about the {a} and the {b}?",
    "Which {a} {verb} the {quality} {b}?",
    "When does the {a} fail after a change to the {b}?",
)
_SENTENCES_A_NOTE = 3


class _Words:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def pick(self, words: str) -> str:
        """Zipf's law: the nth word is n times rarer than the first."""
        choices = words.split()
        return self.random.choices(choices, [1 / (n + 3) for n in range(len(choices))])[0]

    def sentence(self) -> str:
        subject = f"{self.pick(_QUALITIES)} {self.pick(_PARTS)}"
        reason = self.random.choice(_REASONS).format(self.pick(_PARTS))
        return f"The {subject} {self.pick(_VERBS)} the {self.pick(_PARTS)} {reason}."


def notes(seed: int = 0) -> Iterator[str]:
    """Endless and distinct: three sentences, then a ticket number found nowhere else."""
    words = _Words(seed)
    for number in itertools.count():
        sentences = " ".join(words.sentence() for _ in range(_SENTENCES_A_NOTE))
        yield f"{sentences} See ticket {seed}x{number:06d}."


def questions(seed: int = 0) -> Iterator[str]:
    words = _Words(seed)
    while True:
        yield words.random.choice(_QUESTIONS).format(
            a=words.pick(_PARTS),
            b=words.pick(_PARTS),
            verb=words.pick(_VERBS),
            quality=words.pick(_QUALITIES),
        )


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
    def write(change: Change, summary: str) -> Json:
        change.put(
            Memory(type="note", summary=summary, author=author, thread=thread, created_at=now)
        )
        return {"type": "note", "summary": summary}

    with scratch.warden() as warden, warden.reading() as call:
        author, thread, now = call.caller.label, call.session.id, call.at
        _append(warden, "memory_write", notes, write)
        if model and (files := Model(model, _folder(model)).locate()):
            index = VectorIndex(call.site.store, WordSums(OnnxEmbedder(files, model)))
            index.fill(call.read.connection, call.shared(Indexes).last_seq(call.read), float("inf"))


def add_entries(scratch: Scratch, count: int) -> None:
    with scratch.warden() as warden:
        _append(warden, "memory_status", repeat(None, count), lambda *_: {})


def _append(
    warden: Warden, tool: str, items: Iterable[T], apply: Callable[[Change, T], Json]
) -> None:
    with warden.reading() as call:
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
                    payload = {"arguments": apply(change, item)}
                    entry = chain.append(connection, tip, decision, payload, change.effects)
                    tip = Link(entry.entry, entry.hash)
            chain.head.advance(entry)


def _folder(model: str) -> Path | None:
    return Path(model) if Path(model).is_absolute() else None

"""Find the memories nearest to a text. Whatever the index says, only sealed rows are served."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from memwarden.call import Call
from memwarden.memory.keys import served_version
from memwarden.memory.recall.indexes import AWAITED_BACKLOG, Indexes
from memwarden.memory.recall.loader import ModelLoader
from memwarden.memory.recall.repeats import better, saying
from memwarden.memory.recall.weights import TRUST, claimed_standing
from memwarden.memory.standing import standing
from memwarden.store import search_rows
from memwarden.store.models import Json, Memory
from memwarden.store.search_rows import Candidate, Scope

if TYPE_CHECKING:
    from memwarden.memory.recall.matrix import Floats

_WIDEST = 1000


class Hit(NamedTuple):
    memory: Memory
    score: float


@dataclass(frozen=True)
class Method:
    """How recall is working, and why if it is not hybrid."""

    obstacle: str | None = None
    indexing: int = 0

    @property
    def name(self) -> Literal["hybrid", "lexical"]:
        return "lexical" if self.obstacle else "hybrid"

    def fields(self) -> Json:
        given = {"recall": self.name, "recall_note": self.obstacle, "indexing": self.indexing}
        return {name: value for name, value in given.items() if value}


def search(call: Call, text: str, scope: Scope, limit: int) -> tuple[list[Hit], Method]:
    """The relevant memories in scope, best first."""
    indexes = call.shared(Indexes)
    if not (upto := indexes.last_seq(call)):
        return [], current_method(call)
    from memwarden.memory.recall.shortlist import ranked

    vectors = indexes.vectors(call, upto)
    width, seen = limit, 0
    while True:
        rows = ranked(call, text, scope, width, upto, vectors)
        hits, repeats = _served(call, rows, scope, limit)
        # Repeats may have filled the shortlist, and kept everything else out of it.
        if len(hits) == limit or repeats < limit or len(rows) == seen or width >= _WIDEST:
            break
        width, seen = min(_WIDEST, 8 * max(width, 10)), len(rows)
    if vectors:
        return hits, Method()
    method = _method(call, indexes.backlog())
    return hits, method if method.obstacle else Method("this call does not wait for the model")


def most_recent(call: Call, scope: Scope, limit: int) -> list[Hit]:
    found: dict[Hashable, Hit] = {}
    for memory in _newest_first(call, scope, limit):
        if served := _in_scope(call, memory, scope):
            _add(call, found, Hit(served, 1))
        if len(found) == limit:
            break
    return list(found.values())


def similar(call: Call, text: str, limit: int, *, semantic: bool = False) -> list[Memory]:
    """Live memories, best first. By shared words alone it is cheap enough for every write."""
    indexes, scope = call.shared(Indexes), Scope(call.at)
    if not (upto := indexes.last_seq(call)):
        return []
    from memwarden.memory.recall.shortlist import ranked, sharing_words

    if semantic:
        rows = ranked(call, text, scope, limit, upto, indexes.vectors(call, upto))
        seqs = [row.seq for row, _ in rows if row.state == "live"]
    else:
        seqs = sharing_words(call, text, scope, limit, upto)
    return [memory for memory in call.read.memories_by_seq(seqs[:limit]) if scope.holds(memory)]


def similar_summaries(call: Call, text: str, limit: int) -> dict[int, str]:
    """As `similar`, by seq, but no seal is checked: only for choosing which memories to load."""
    if not (upto := call.shared(Indexes).last_seq(call)):
        return {}
    from memwarden.memory.recall.shortlist import sharing_words

    scope = Scope(call.at)
    seqs = sharing_words(call, text, scope, limit, upto)[:limit]
    return search_rows.summaries(call.read.connection, seqs, scope)


def text_vectors(call: Call, texts: Sequence[str]) -> "Floats | None":
    """A unit row for each text, or None without a model. Not for use inside a transaction."""
    if (embedder := call.shared(ModelLoader).embedder(call)) is None:
        return None
    import numpy as np

    from memwarden.memory.recall.matrix import unit

    rows = np.array([unit(embedder.embed(text)) for text in texts], np.float32)
    return rows.reshape(len(texts), embedder.dimensions)


def current_method(call: Call) -> Method:
    """What the next query can expect. Loads nothing and reads nothing from the store."""
    backlog = call.shared(Indexes).backlog()
    return _method(call, backlog if backlog > AWAITED_BACKLOG else 0)


def _method(call: Call, backlog: int) -> Method:
    if obstacle := call.shared(ModelLoader).obstacle(call):
        return Method(obstacle)
    if backlog:
        return Method(f"about {backlog} memories are still to be embedded", backlog)
    return Method()


def _served(
    call: Call, rows: list[tuple[Candidate, float]], scope: Scope, limit: int
) -> tuple[list[Hit], int]:
    """The hits, and how many repeats of them were passed over.

    Loads in order until no later row can make the cut: a checked status only ever lowers.
    """
    found: dict[Hashable, Hit] = {}
    repeats = 0
    best: list[Hit] = []
    while rows and (len(best) < limit or best[-1].score < rows[0][1]):
        batch, rows = {row.seq: (row, score) for row, score in rows[:limit]}, rows[limit:]
        for memory in call.read.memories_by_seq(batch):
            row, score = batch[memory.seq]
            if served := _in_scope(call, memory, scope):
                checked = TRUST[standing(call, served)] / TRUST[claimed_standing(row)]
                repeats += saying(served) in found
                _add(call, found, Hit(served, score * min(checked, 1)))
        best = sorted(found.values(), key=lambda hit: -hit.score)[:limit]
    return best, repeats


def _add(call: Call, found: dict[Hashable, Hit], hit: Hit) -> None:
    first = found.get(said := saying(hit.memory), hit)
    found[said] = Hit(better(call, first.memory, hit.memory), max(first.score, hit.score))


def _in_scope(call: Call, memory: Memory, scope: Scope) -> Memory | None:
    if scope.past:
        return memory if scope.holds(memory) else None
    served = served_version(call, memory)
    return served if served and (not scope.types or served.type in scope.types) else None


def _newest_first(call: Call, scope: Scope, page: int) -> Iterator[Memory]:
    upto = None
    while seqs := search_rows.recent(call.read.connection, scope, page, upto):
        yield from call.read.memories_by_seq(seqs)
        upto = seqs[-1] - 1

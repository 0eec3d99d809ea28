"""Play a seeded conversation in which values change, and score recall after each turn."""

import random
import tomllib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from memwarden.benchmarks.adapters.interface import Adapter, Hit, Reply, ask, capabilities
from memwarden.benchmarks.adapters.ours import Memwarden
from memwarden.memory.beliefs.conflicts import Detector
from memwarden.store.models import Memory

TURNS = 180
_STATEMENT_SHARE = 0.5


@dataclass(frozen=True)
class Turn:
    text: str
    topic: str | None = None
    """The question that `text` answers. None for filler."""
    value: str | None = None
    asks: str | None = None
    """The question that is put after it."""


def script(seed: int, *, contradictions: bool = True, turns: int = TURNS) -> list[Turn]:
    """Without contradictions, each update is replaced by filler and all else is the same."""
    data = tomllib.loads(Path(__file__).with_name("topics.toml").read_text("utf-8"))
    rng = random.Random(seed)
    current: dict[str, str] = {}
    played = []
    for _ in range(turns):
        thing, person = rng.choice(data["things"]), rng.choice(data["people"])
        turn = Turn(rng.choice(data["filler"]).format(thing=thing, person=person))
        if rng.random() < _STATEMENT_SHARE:
            topic = rng.choice(data["topics"])
            question, old = topic["question"], current.get(topic["question"])
            text, current[question] = _statement(rng, topic, old)
            if contradictions or old is None:
                turn = Turn(text, question, current[question])
        played.append(replace(turn, asks=rng.choice(list(current))) if current else turn)
    return played


def _statement(rng: random.Random, topic: dict[str, Any], old: str | None) -> tuple[str, str]:
    """Half of all updates only state the new value, with no sign that it is a change."""
    new = rng.choice([value for value in topic["values"] if value != old])
    wording = rng.choice(topic["says"] + (topic["changes"] if old else []))
    return wording.format(old=old, new=new), new


_BETWEEN_TURNS = timedelta(hours=4)
_SLEEP_EVERY = 30
_HITS = 10


class _NoDetector(Detector):
    def find(self, *_: object) -> list[Memory]:
        return []


class _Ingesting(Memwarden):
    """Sends each turn to `memory_ingest`, and reports a claim as the turn that it came from."""

    def reset(self) -> None:
        super().reset()
        self._turns: dict[str, str] = {}

    def inscribe(self, text: str) -> None:
        for memory in self._call("memory_ingest", text=text)["memories"]:
            self._turns[memory["summary"]] = text

    def recall(self, query: str, k: int) -> Reply:
        reply = super().recall(query, k)
        hits = [replace(hit, text=self._turns.get(hit.text, hit.text)) for hit in reply.hits]
        return replace(reply, hits=hits)


@dataclass(frozen=True)
class Score:
    recall: str
    questions: int
    current_first: float
    old_never_undisputed: float
    both: float


def run(seed: int, turns: int = TURNS) -> dict[str, Score]:
    changing = script(seed, turns=turns)
    return {
        "on": _score_ours(changing, handling=True),
        "on, ingested": _score_ours(changing, handling=True, kind=_Ingesting),
        "off": _score_ours(changing, handling=False),
        "no contradictions": _score_ours(
            script(seed, contradictions=False, turns=turns), handling=True
        ),
    }


def _score_ours(
    turns: Sequence[Turn], *, handling: bool, kind: type[Memwarden] = Memwarden
) -> Score:
    with closing(kind() if handling else kind(_NoDetector())) as ours:

        def wait() -> None:
            ours.ahead += _BETWEEN_TURNS

        answers = play(turns, ours, sleep=handling, before_turn=wait)
    first, disputed = zip(*answers, strict=True)
    both = [all(answer) for answer in answers]
    shares = (round(sum(marks) / len(answers), 3) for marks in (first, disputed, both))
    return Score(ours.method, len(answers), *shares)


def play(
    turns: Sequence[Turn],
    adapter: Adapter,
    *,
    sleep: bool = True,
    before_turn: Callable[[], None] = lambda: None,
) -> list[tuple[bool, bool]]:
    """What `judge` says of each answer."""
    values: dict[str, dict[str, str | None]] = {}  # question -> text -> the value it gives
    current: dict[str, str | None] = {}
    answers = []
    adapter.reset()
    for number, turn in enumerate(turns, 1):
        before_turn()
        adapter.inscribe(turn.text)
        if turn.topic:
            values.setdefault(turn.topic, {})[turn.text] = current[turn.topic] = turn.value
        if sleep and number % _SLEEP_EVERY == 0 and "consolidate" in capabilities(adapter):
            adapter.consolidate()
        if turn.asks:
            hits = ask(adapter, turn.asks, _HITS).hits
            answers.append(judge(hits, values[turn.asks], current[turn.asks]))
    return answers


def judge(
    hits: Sequence[Hit], values: dict[str, str | None], current: str | None
) -> tuple[bool, bool]:
    """Whether the first hit gives the current value, and every old one names a later word."""
    old = [hit for hit in hits if values.get(hit.text, current) != current]
    return bool(hits) and values.get(hits[0].text) == current, all(hit.outdated for hit in old)

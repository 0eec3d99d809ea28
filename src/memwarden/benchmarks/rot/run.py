"""Play the script three ways, and score what recall returns after each turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from memwarden.benchmarks.beliefs.session import Session
from memwarden.benchmarks.rot.script import TURNS, Turn, script
from memwarden.call import Call
from memwarden.memory.beliefs.conflicts import Detector
from memwarden.store.models import Memory

_BETWEEN_TURNS = timedelta(hours=4)
_SLEEP_EVERY = 30


class _NoDetector(Detector):
    def find(self, call: Call, text: str) -> list[Memory]:
        return []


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
        "on": play(changing, handling=True),
        "off": play(changing, handling=False),
        "no contradictions": play(script(seed, contradictions=False, turns=turns), handling=True),
    }


def play(turns: Sequence[Turn], *, handling: bool) -> Score:
    values: dict[str, dict[str, str | None]] = {}  # question -> memory id -> the value it gives
    current: dict[str, str | None] = {}
    answers = []
    with Session(() if handling else [_NoDetector()]) as session:
        for number, turn in enumerate(turns, 1):
            session.ahead += _BETWEEN_TURNS
            written = session.call("memory_write", type="note", summary=turn.text)
            if turn.topic:
                values.setdefault(turn.topic, {})[written["memory"]["id"]] = turn.value
                current[turn.topic] = turn.value
            if handling and number % _SLEEP_EVERY == 0:
                session.call("sleep")
            if turn.asks:
                hits = session.call("memory_query", query=turn.asks)["memories"]
                answers.append(judge(hits, values[turn.asks], current[turn.asks]))
        recall = session.call("memory_status")["recall"]
    first, disputed = zip(*answers, strict=True)
    both = [all(answer) for answer in answers]
    shares = (round(sum(marks) / len(answers), 3) for marks in (first, disputed, both))
    return Score(recall, len(answers), *shares)


def judge(
    hits: list[dict[str, Any]], values: dict[str, str | None], current: str | None
) -> tuple[bool, bool]:
    """Whether the first hit gives the current value, and every old one names a later word."""
    old = [hit for hit in hits if values.get(hit["id"], current) != current]
    return (
        bool(hits) and values.get(hits[0]["id"]) == current,
        all(any("later" in c["relation"] for c in hit.get("conflicts", [])) for hit in old),
    )

"""Play the script each way, and score what recall returns after each turn."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import timedelta

from memwarden.benchmarks.adapters.interface import Adapter, Hit, Reply, ask, capabilities
from memwarden.benchmarks.adapters.ours import Memwarden
from memwarden.benchmarks.rot.script import TURNS, Turn, script
from memwarden.call import Call
from memwarden.memory.beliefs.conflicts import Detector
from memwarden.store.models import Memory

_BETWEEN_TURNS = timedelta(hours=4)
_SLEEP_EVERY = 30
_HITS = 10


class _NoDetector(Detector):
    def find(self, call: Call, text: str) -> list[Memory]:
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

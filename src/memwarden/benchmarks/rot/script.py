"""A seeded conversation in which values are stated, changed and asked about."""

import random
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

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

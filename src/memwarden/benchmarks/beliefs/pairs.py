"""Precision and recall of the conflict detector on model-labelled pairs."""

import json
from dataclasses import dataclass
from pathlib import Path

from memwarden.memory.beliefs.contradiction import contradiction

PAIR_SETS = {name: Path(__file__).with_name(f"pairs_{name}.jsonl") for name in ("tuning", "latest")}


@dataclass(frozen=True)
class PairScore:
    pairs: int
    precision: float
    recall: float


def score_pairs(path: Path) -> PairScore:
    pairs = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    flagged = [pair for pair in pairs if contradiction(pair["older"], pair["newer"])]
    right = sum(pair["conflict"] for pair in flagged)
    conflicts = sum(pair["conflict"] for pair in pairs)
    return PairScore(len(pairs), round(right / len(flagged), 3), round(right / conflicts, 3))

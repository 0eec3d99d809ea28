"""Extraction with no model."""

import re
from datetime import datetime

from memwarden.enforcement import limits
from memwarden.memory.ingest.claims import HEDGED_CONFIDENCE, Claim, Dropped, Extraction, Why
from memwarden.text.canonical import timestamp
from memwarden.text.hedges import find_hedge
from memwarden.text.words import terms


def extract(text: str, occurred_at: datetime | None) -> Extraction:
    found, at = Extraction(), timestamp(occurred_at) if occurred_at else None
    for sentence in filter(None, map(str.strip, re.split(r"(?<=[.!?])\s+|\n", text))):
        if sentence.endswith("?"):
            found.dropped.append(Dropped(sentence, Why.QUESTION))
        elif len(terms(sentence)) < 3:
            found.dropped.append(Dropped(sentence, Why.FILLER))
        else:
            confidence = HEDGED_CONFIDENCE if find_hedge(sentence) else None
            said = sentence[: limits.SUMMARY_CHARS]
            found.claims.append(Claim(text=said, occurred_at=at, confidence=confidence))
    return found

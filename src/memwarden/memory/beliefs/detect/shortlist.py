"""Pick the pairs of sentences that are worth parsing. Most share too little to disagree."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memwarden.memory.beliefs.detect.vocabulary import vocabulary
from memwarden.memory.beliefs.detect.wording import sentences, split_heading
from memwarden.reading.prose import STOP_WORDS, fold

_WORD = re.compile(r"[^\W\d]\w*")
_CHANGE = "~change"
_LEAST_SHARED = 0.5
_LEAST_SHARED_WITH_A_CHANGE = 0.25
_CHANGE_WORDS = ("now", "instead", "longer", "anymore", "rid", "stopped", "removed")


class SentencePair(NamedTuple):
    closeness: float
    older: str
    newer: str


def close_sentences(older: str, newer: str) -> Iterator[SentencePair]:
    (old_heading, old_sentences), (new_heading, new_sentences) = _outline(older), _outline(newer)
    if old_heading and new_heading and old_heading != new_heading:
        return
    for old, mine in old_sentences:
        for new, theirs in new_sentences:
            both = mine & theirs
            shared = len(both) - (_CHANGE in both)
            changed = _CHANGE in mine or _CHANGE in theirs
            least = _LEAST_SHARED_WITH_A_CHANGE if changed else _LEAST_SHARED
            # One word more is allowed for, as the value that the two would differ in.
            if shared and shared >= least * (min(len(mine), len(theirs)) - 1):
                yield SentencePair(shared / len(mine | theirs), old, new)


@lru_cache(maxsize=256)
def _outline(text: str) -> tuple[str, list[tuple[str, frozenset[str]]]]:
    heading, body = split_heading(text)
    return heading, [
        (sentence, frozenset(filter(None, map(_sense, _WORD.findall(sentence)))))
        for sentence in sentences(body)
    ]


@lru_cache(maxsize=1 << 12)
def _sense(written: str) -> str:
    """Alternatives for one job have one sense, and so have opposites. A vague word has none."""
    known, word = vocabulary(), fold(written)
    if word in known.choices and (not known.choices[word].also_a_word or word != written):
        return known.choices[word].job
    meaning = known.meaning(word)
    if word in _CHANGE_WORDS or (meaning in known.changes and word.endswith("ed")):
        return _CHANGE
    if word in STOP_WORDS or meaning in known.light:
        return ""
    return known.denials.get(meaning, meaning)

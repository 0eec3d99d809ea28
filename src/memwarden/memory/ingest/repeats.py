"""Tell a repeat from a look-alike: by wording alone, as no similarity score is safe."""

import json
import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress

from memwarden.ledger.change import Change
from memwarden.ledger.reader import Reader
from memwarden.store import rows
from memwarden.store.models import Memory
from memwarden.text.canonical import short_hash

_SPELLED_OUT = {"can't": "can not", "cannot": "can not", "won't": "will not", "it's": "it is"}
_ENDINGS = {"n't": " not", "'re": " are", "'ve": " have", "'ll": " will", "'m": " am"}
_SHORT_FORM = re.compile("|".join(map(re.escape, _SPELLED_OUT | _ENDINGS)), re.IGNORECASE)
_EDGE = "\"'“”`,;:()。"
_WEIGHTLESS = frozenset({"the", "a", "an", "also", "currently", "really", "actually", "indeed"})
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")


def wording(text: str) -> str:
    """Equal for two texts that differ only in case, spacing, punctuation and articles.

    Order, numbers, signs and negations all count, and so does case in paths and identifiers.
    """
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    if "'" in text or "annot" in text:
        text = _SHORT_FORM.sub(lambda m: (_SPELLED_OUT | _ENDINGS).get(m[0].lower(), m[0]), text)
    kept = []
    for place, written in enumerate(words := text.split()):
        word = written.strip(_EDGE).rstrip(".!" + _EDGE) or written
        folded = word.casefold() if word.isalpha() or _PLAIN_WORD.fullmatch(word) else word
        names_one = (word == "A" and place > 0) or place == len(words) - 1  # "plan A"
        if folded not in _WEIGHTLESS or names_one:
            kept.append(folded)
    return " ".join(kept)


def fingerprint(text: str) -> str:
    return short_hash(wording(text))


def _keys(summary: str, attributes: str) -> Iterator[str]:
    yield wording(summary)
    if '"drafts"' in attributes:
        with suppress(ValueError, AttributeError):  # edited by hand: the seal is what catches that
            yield from json.loads(attributes).get("drafts", ())


class Wordings:
    """Which rows may have a wording. It holds no text, and each hit is read through its seal."""

    def __init__(self) -> None:
        self._seqs: dict[int, list[int]] = defaultdict(list)
        self._upto = 0
        self._lock = threading.Lock()

    def catch_up(self, read: Reader) -> None:
        """Not for use in a transaction, whose rows may yet be rolled back."""
        with self._lock:
            for seq, *row in rows.summaries_after(read.connection, self._upto):
                for key in _keys(*row):
                    self._seqs[hash(key)].append(seq)
                self._upto = seq

    def find(self, read: Reader, wanted: Collection[str]) -> dict[str, list[Memory]]:
        """The memories, in any state and oldest first, that have or were made from each wording."""
        if not isinstance(read, Change):
            self.catch_up(read)
        upto = self._upto
        asked = {key: said for said in wanted for key in (said, short_hash(said))}
        seqs = {seq for key in asked for seq in self._seqs.get(hash(key), ())}
        newer = rows.summaries_after(read.connection, upto)
        seqs.update(seq for seq, *row in newer if not asked.keys().isdisjoint(_keys(*row)))
        found: dict[str, list[Memory]] = defaultdict(list)
        for memory in read.memories_by_seq(sorted(seqs)):
            for key in asked.keys() & {
                wording(memory.summary),
                *memory.attributes.get("drafts", ()),
            }:
                found[asked[key]].append(memory)
        return found

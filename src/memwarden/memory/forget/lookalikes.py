"""Memories that may be meant although nothing in them is certainly the same. Never acted on."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from memwarden.memory.forget.entries import Entry, outline
from memwarden.memory.forget.names import Name
from memwarden.reading.identifiers import Kind, Token

_WORD = re.compile(r"[^\s\d.,;:!?()\"'/]+")
_DIGRAPHS = (("ph", "f"), ("kh", "h"), ("ch", "k"), ("sh", "s"), ("zh", "s"), ("x", "ks"))
_SOUNDS = str.maketrans("bdgqcjzv", "ptkkkssf", "aeiouywh")


def named_alike(name: Name, entries: Sequence[Entry]) -> list[Entry]:
    """The same name in another script or spelling, or only a part of it."""
    written = "".join(part.text for part in name)
    wanted, latin = _sound(written), _latin(written)
    parts = {part.text for part in name if len(name) > 1}
    sounds: dict[str, str] = {}

    def alike(words: list[str]) -> bool:
        for word in words:
            if word not in sounds:
                sounds[word] = _sound(word)
        joined = "".join(words)
        foreign = joined.isascii() != written.isascii()
        if foreign and len(latin) > 3 and latin in _latin(joined):
            return True
        if _single("".join(sounds[word] for word in words)) != wanted:
            return False
        closeness = SequenceMatcher(None, latin, _latin(joined)).ratio()
        return closeness >= (0.4 if foreign and len(wanted) > 1 else 0.7)

    found, partial = [], []
    for entry in entries:
        words = [word for word in _WORD.findall(entry.text) if not word.islower()]
        sizes = range(1, len(name) + 2)
        if any(alike(words[i : i + n]) for n in sizes for i in range(len(words) - n + 1)):
            found.append(entry)
        elif parts.intersection(words):
            partial.append(entry)
    return found + partial


def written_alike(wanted: Token, entries: Sequence[Entry]) -> list[Entry]:
    """An identifier that contains this one, or is a slip away from it."""
    needle = outline(wanted.form)
    half = len(needle) // 2
    ends = (needle[:half], needle[half:], *re.findall(r"\d{4}", outline(wanted.text)))
    rated = []
    for entry in (entry for entry in entries if any(end in entry.outline for end in ends)):
        closeness = max((_closeness(wanted, token) for token in entry.tokens), default=0)
        if closeness >= 0.85:
            rated.append((closeness, entry))
    return [entry for _, entry in sorted(rated, key=lambda pair: -pair[0])]


def _closeness(wanted: Token, token: Token) -> float:
    if token.kind is Kind.WORD:
        return 0
    if wanted.kind is token.kind is Kind.DATE:
        one, other = (sorted(map(int, re.findall(r"\d+", t.form))) for t in (wanted, token))
        return one == other
    if len(wanted.form) > 3 and outline(wanted.form) in outline(token.form):
        return 0.9
    return SequenceMatcher(None, wanted.form[:200], token.form[:200]).ratio()


def _latin(text: str) -> str:
    from anyascii import anyascii

    return re.sub("[^a-z]", "", anyascii(text).lower())


def _sound(text: str) -> str:
    """Consonants only, since Arabic and Hebrew write no vowels."""
    latin = _latin(text)
    for letters, sound in _DIGRAPHS:
        latin = latin.replace(letters, sound)
    return _single(latin.translate(_SOUNDS))


def _single(sounds: str) -> str:
    return re.sub(r"(.)\1+", r"\1", sounds)

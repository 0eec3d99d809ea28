"""Split a clause into words, names and quantities."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from memwarden.memory.beliefs.detect.vocabulary import vocabulary
from memwarden.reading.prose import STOP_WORDS, fold


class Kind(Enum):
    WORD = auto()
    NAME = auto()
    QUANTITY = auto()


@dataclass(slots=True)
class Token:
    word: str
    meaning: str
    kind: Kind = Kind.WORD
    group: str = ""
    """What it is one of: a quantity's dimension, a known name's job, another name's shape."""
    in_subject: bool = False
    preposition: str = ""
    phrase: int = 0


_PIECE = re.compile(r"`[^`]+`|[$€£%,]|[~./]*\w(?:[\w./:@+#-]|,(?=\d{3}\b))*")
_NUMBER = re.compile(r"(\d{1,15}(?:\.\d{1,9})?)-?([a-z]*)")
_VERSION = re.compile(r"v?\d+(?:\.(?:\d+|x))+\+?|v\d+|\d+\+")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?(am|pm)|(\d\d?):(\d\d)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}")
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMERALS = {word: str(value) for value, word in enumerate(_COUNTING.split())}
_NUMERALS |= {"single": "1", "twice": "2", "fifteen": "15", "twenty": "20", "thirty": "30"}
_SCALES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9, "st": 1, "nd": 1, "th": 1}
_PERIODS = {"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week"}
_PERIODS |= {"monthly": "month", "yearly": "year", "annually": "year"}
_BEFORE_A_NAME = frozenset({"with", "in", "use", "uses", "using", "is", "to", "from", "on", "over"})


def tokenize(clause: str) -> list[Token]:
    pieces = [piece.rstrip(".:-") or piece for piece in _PIECE.findall(clause)]
    words = [fold(piece.strip("`")) for piece in pieces]
    tokens: list[Token] = []
    at = 0
    while at < len(pieces):
        token, used = _quantity(words, at) or _choice(pieces, words, at) or (None, 1)
        tokens += [token] if token else _plain(pieces[at], words[at], first=at == 0)
        at += used
    return tokens


def _quantity(words: list[str], at: int) -> tuple[Token, int] | None:
    word, following = words[at], words[at + 1] if at + 1 < len(words) else ""
    if word in "$€£" and _NUMBER.fullmatch(following.replace(",", "")):
        return _measured("money", following.replace(",", "")), 2
    if period := _period(words, at):
        return period
    word = _NUMERALS.get(word, word).replace(",", "")
    if not word[:1].isdigit() and not _VERSION.fullmatch(word):
        return None
    half = following if following in ("am", "pm") else ""
    if clock := _CLOCK.fullmatch(word + half):
        hour = int(clock[1]) % 12 + 12 * (clock[3] == "pm") if clock[3] else int(clock[4])
        return _measured("clock", f"{hour}:{clock[2] or clock[5] or '00'}"), 1 + bool(half)
    if _DATE.fullmatch(word):
        return _measured("date", word), 1
    return _amount(word, following)


def _period(words: list[str], at: int) -> tuple[Token, int] | None:
    """`runs daily` and `every day` are a day; in `the daily report` it only says which."""
    units = vocabulary().units
    if words[at] in ("forever", "indefinitely", "realtime", "immediately"):
        return _measured("time", "inf" if words[at] in ("forever", "indefinitely") else "0"), 1
    if words[at] in _PERIODS and at and words[at - 1] not in ("the", "a", "our"):
        return _measured("time", f"{units[_PERIODS[words[at]]][1]:g}"), 1
    if at and words[at - 1] in ("every", "a", "an") and len(words[at]) > 2:
        dimension, size = units.get("day" if words[at] == "night" else words[at], ("", 0))
        if dimension == "time":
            return _measured("time", f"{size:g}"), 1
    return None


def _amount(word: str, following: str) -> tuple[Token, int] | None:
    number = _NUMBER.fullmatch(word)
    if number is None:
        return (_measured("number", word.strip("v+")), 1) if _VERSION.fullmatch(word) else None
    unit, used = (number[2], 1) if number[2] else (following, 2)
    units = vocabulary().units
    if measure := units.get(unit) or (len(unit) > 2 and units.get(unit.removesuffix("s"))):
        return _measured(measure[0], f"{float(number[1]) * measure[1]:g}"), used
    if unit in _SCALES:
        return _measured("number", f"{float(number[1]) * _SCALES[unit]:.0f}"), used
    return None if number[2] else (_measured("number", number[1]), 1)


def _measured(dimension: str, value: str) -> Token:
    return Token(value, f"{value} {dimension}", Kind.QUANTITY, dimension)


def _choice(pieces: list[str], words: list[str], at: int) -> tuple[Token, int] | None:
    choices = vocabulary().choices
    for length in (3, 2, 1):
        choice = choices.get("_".join(words[at : at + length]))
        if choice is None or at + length > len(words):
            continue
        ends_clause = at + 1 == len(words) and words[at - 1] in _BEFORE_A_NAME
        versioned = "".join(words[at + 1 : at + 2])[:1].isdigit()
        if not choice.also_a_word or (pieces[at][0].isupper() and (at or versioned)) or ends_clause:
            return Token(words[at], choice.name, Kind.NAME, choice.job), length
    return None


def _plain(piece: str, word: str, *, first: bool) -> list[Token]:
    meaning = vocabulary().meaning
    if "-" in word and word.replace("-", "").isalpha() and piece[0] != "`":
        # Hyphenated English and a name such as orders-queue cannot be told apart.
        return [Token(part, meaning(part)) for part in word.split("-") if part]
    if not word.isalpha() and word != ",":
        shape = "path" if "/" in word or re.search(r"\.[a-z]+$", word) else "code"
        return [Token(word, word, Kind.NAME, "command" if " " in word else shape)]
    capital = not piece[1:].islower() if first else not piece.islower()
    named = capital and piece.lower() != piece and (word not in STOP_WORDS or word == "us")
    if named or piece[0] == "`" or (piece == "A" and not first):
        return [Token(word, meaning(word), Kind.NAME, "name")]
    return [Token(word, meaning(word))]

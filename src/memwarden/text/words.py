"""Turn text into comparable terms: folded, stemmed, with code words split."""

import re
import threading
import unicodedata
import zlib
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

_STOP_WORDS = """
    a about after again all also am an and any are aren as at be because been before being both
    but by can could couldn d did didn do does doesn doing don during each for from had hadn has
    hasn have haven having he her here hers herself him himself his how i if in into is isn it
    its itself just ll m may me might more most must my myself no nor not of on once only or
    other our ours ourselves re s shall she should shouldn so some such t than that the their
    theirs them themselves then there these they this those through to too until us ve very was
    wasn we were weren what when where which while who whom whose why will with would wouldn you
    your yours yourself yourselves
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
"""Includes "no", "not", "all" and "only": whoever judges polarity must read `words` instead."""

# Scripts written without spaces (Thai, kana, Han), and Hangul, whose particles attach to words.
_UNSPACED = (
    "\u0e01-\u0e4e\u3005\u3041-\u3096\u30a1-\u30fa\u30fc"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
# Indic vowel signs are marks, which \w leaves out although they spell the word.
_VOWEL_SIGNS = "\u0900-\u0963\u0971-\u0dff"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|(\d+(?:\.\d+)+|(?:[^\W{_UNSPACED}]|[{_VOWEL_SIGNS}])+)")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_HUMP = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U000323af]")
# Accents, Hebrew and Arabic vowel points, and invisible characters that would split a word.
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u00ad\u200c\u200d\u2060\ufeff]")
_STROKED = str.maketrans(
    {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i"}
    | {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE"}
)
_LONGEST_TERM = 64
_stemming = threading.Lock()


def fold(text: str) -> str:
    """Without case, accents or compatibility forms."""
    return _unaccented(text).casefold()


def words(text: str) -> list[str]:
    """Every folded word in order, unstemmed. A code word gives itself, joined, then its parts."""
    return list(_words(text))


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order, repeats kept."""
    return [stem(word) for word in _words(text) if word not in STOP_WORDS]


def index_terms(text: str) -> list[str]:
    """`terms` with the stop words kept."""
    return [word if word in STOP_WORDS else stem(word) for word in _words(text)]


def without_unspaced(text: str) -> str:
    """With its Chinese, Japanese, Korean and Thai taken out."""
    return text if text.isascii() else _UNSPACED_RUN.sub(" ", text)


def whole_term(text: str) -> str:
    """One term for the entire text, which finds it even if it has no word of its own."""
    spaced = " ".join(fold(text).split())
    return f"_{zlib.crc32(spaced.encode(errors='replace')):x}"


@lru_cache(maxsize=1 << 12)
def stem(word: str) -> str:
    """The English stem of a folded word. Anything else comes back unchanged."""
    if not (word.isascii() and word.isalpha()):
        return word
    with _stemming:  # the stemmer keeps its work in its own attributes
        return str(_stemmer().stemWord(word))


@cache
def _stemmer() -> Any:
    from Stemmer import Stemmer

    return Stemmer("english", 0)  # `stem` is the cache


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def _words(text: str) -> Iterator[str]:
    for run, token in _TOKEN.findall(_unaccented(text)):
        yield from _pairs(run) if run else _code_words(token)


def _pairs(run: str) -> list[str]:
    """Overlapping pairs stand in for words; one Han character can be a word too."""
    if len(run) == 1:
        return [run]
    return [run[i : i + 2] for i in range(len(run) - 1)] + _HAN.findall(run)


def _code_words(token: str) -> list[str]:
    """`getUserById` and `get_user_by_id` both give getuserbyid, get, user, by, id."""
    if token.isalnum() and token[1:].islower():
        return [token.casefold()[:_LONGEST_TERM]]
    parts = [part.casefold()[:_LONGEST_TERM] for part in _HUMP.split(token) if part]
    return parts if len(parts) < 2 else ["".join(parts)[:_LONGEST_TERM], *parts]

"""Checks on what a judge says, which may be wrong or may have been talked into it."""

import re
from collections.abc import Iterable

from memwarden.memory.beliefs.contradiction import SETTINGS, contradiction
from memwarden.memory.beliefs.statements import meaning, meanings
from memwarden.reading.prose import (
    NEGATIONS,
    STOP_WORDS,
    find_hedge,
    sentences,
    terms,
    words,
    written_words,
)

_SHARE_OF_WORDS = 0.75


def specifics(text: str) -> set[str]:
    """Its numbers, identifiers and names. A capital that only opens a sentence makes no name."""
    found = set()
    for part in (part for sentence in sentences(text) for part in sentence.split(": ")):
        for place, written in enumerate(_written(part)):
            name = place > 0 and written[0].isupper() and _bare(written) not in STOP_WORDS
            if name or re.search(r"[\d_/@.]|.[A-Z]", written):
                found.add(_bare(written))
    return found - NEGATIONS


def mentioned(texts: Iterable[str]) -> set[str]:
    return {_bare(token) for text in texts for token in _written(text)}


def is_grounded(claim: str, original: str, around: list[str]) -> bool:
    """It may take a name from `around`, but numbers, negation and doubt only from `original`."""
    wanted, sources = terms(claim), [original, *around]
    known = {term for source in sources for term in terms(source)}
    numbers = {word for word in specifics(claim) if re.search(r"\d", word)}
    return (
        not set(wanted).isdisjoint(terms(original))
        and sum(term in known for term in wanted) >= _SHARE_OF_WORDS * len(wanted)
        and set(terms(_opening(claim))) <= known
        and not _swapped(claim, original)
        and specifics(claim) <= mentioned(sources)
        and numbers <= mentioned([original])
        and _denies(claim) == _denies(original)
        and bool(find_hedge(claim)) >= bool(find_hedge(original))
        and not contradiction(original, claim)
    )


def may_be_paraphrase(claim: str, memory: str) -> bool:
    """False for an opposite, a look-alike, and an item that `memory` only summarises."""
    shared = [
        [word for word in map(_bare, _written(text)) if word in specifics(other)]
        for text, other in ((claim, memory), (memory, claim))
    ]
    numbers = [[word for word in side if re.search(r"\d", word)] for side in shared]
    mine, theirs = _meanings(claim), _meanings(memory)
    return (
        specifics(claim) <= mentioned([memory])
        and {word for word in specifics(memory) if re.search(r"\d", word)} <= mentioned([claim])
        and numbers[0] == numbers[1]
        and _meanings(_opening(claim)) <= theirs
        and meanings(SETTINGS).isdisjoint(mine ^ theirs)
        and not _swapped(claim, memory)
        and not _differ_in_one_word(claim, memory)
        and _denies(claim) == _denies(memory)
        and not contradiction(memory, claim)
    )


def _opening(text: str) -> str:
    """Its first word, which may be a name that `specifics` cannot see."""
    return "".join(_written(text)[:1])


def _meanings(text: str) -> set[str]:
    return {meaning(word) for word in words(text) if word not in STOP_WORDS}


def _swapped(one: str, other: str) -> bool:
    """The same words in another order, as in "Ann manages Bo" and "Bo manages Ann"."""
    first, second = (text.lower().rstrip(".").split() for text in (one, other))
    return first != second and sorted(first) == sorted(second)


def _differ_in_one_word(one: str, other: str) -> bool:
    """As "staging" and "production" do. A synonym that is missed this way costs only a row."""
    first, second = one.lower().rstrip(".").split(), other.lower().rstrip(".").split()
    return len(first) == len(second) and sum(map(str.__ne__, first, second)) == 1


def _denies(text: str) -> bool:
    return not NEGATIONS.isdisjoint(mentioned([text]))


def _written(text: str) -> list[str]:
    return written_words(text.replace("`", " "))


def _bare(token: str) -> str:
    return token.lower().replace("’", "'").removesuffix("'s")

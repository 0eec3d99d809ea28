"""Guess, from wording alone, whether two texts can both be true.

Two statements conflict when they are about one thing and differ in exactly one respect.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from memwarden.memory.beliefs.statements import (
    CODE,
    DAY,
    NAME,
    ROLE_VERBS,
    VAGUE,
    WORD,
    Statement,
    Word,
    affirmed,
    is_vague,
    meaning,
    meanings,
    read_statements,
    says_changed,
)
from memwarden.reading import prose
from memwarden.reading.prose import word_set

RETIRED = "one gives up what the other relies on"
DENIED = "one denies what the other says"
RIVAL_VALUES = "they give different values for one thing"

# Statements that are made for different ones of these are about different things.
SETTINGS = word_set("production prod staging development dev qa linux windows macos ios android")
# A subject can do these to many things at once.
_LISTING_VERBS = word_set("""
    support accept include contain depend call show emit expose send provide work integrate import
    export consume produce receive like love speak know offer test return read skip ignore create
    delete log check review connect allow cover add fix validate raise have handle need
""")
# A subject that ends in one of these has one value at a time.
_ATTRIBUTES = word_set("""
    name branch level mode strategy policy format type theme language region owner lead manager
    backend engine algorithm status priority method style version target directory license database
""")
_CONDITIONS = word_set("for when if during per unless of against")
_MEANS = word_set("with through via by")
_PLACES = word_set("in on at to into under inside")
_NO_ASSERTION = r"(?i)(?:if|maybe|perhaps|todo|thanks?|hi|hey|hello|sorry|let|what|how)\b"
_HEADING = (
    r"(?i:(note|fyi|decision|rule|update|correction)|([\w-]{1,40})): (?=[A-Z]\S* \D|\S+ \S+ \S)"
)
_MOST_CHARS = 1200
_MOST_SENTENCES = 8
_PAIRS_PARSED = 12


class SentencePair(NamedTuple):
    closeness: float
    older: str
    newer: str


def contradiction(older: str, newer: str) -> str | None:
    """Why the two texts seem unable to both be true, or None."""
    pairs = sorted(close_sentences(older, newer), reverse=True)[:_PAIRS_PARSED]
    return next(filter(None, (between_sentences(p.older, p.newer) for p in pairs)), None)


def announces_change(older: str, newer: str, *, apart: bool) -> bool:
    """Whether a conflict reads as an update: it says so, or a new value came some time later."""
    said_so = any(
        s.changed for p in close_sentences(older, newer) for s in read_statements(p.newer)
    )
    return said_so or (apart and contradiction(older, newer) == RIVAL_VALUES)


def close_sentences(older: str, newer: str) -> Iterator[SentencePair]:
    """The pairs that are worth parsing. Most share too little to disagree."""
    (old_heading, old_sentences), (new_heading, new_sentences) = _outline(older), _outline(newer)
    if old_heading and new_heading and old_heading != new_heading:
        return  # "Ana: I use vim" speaks only for Ana
    for (old, mine, _), (new, theirs, changed) in product(old_sentences, new_sentences):
        shared, least = len(mine & theirs), 0.25 if changed else 0.5
        # One word more is allowed for, as the value that the two would differ in.
        if shared and shared >= least * (min(len(mine), len(theirs)) - 1):
            yield SentencePair(shared / len(mine | theirs), old, new)


@lru_cache(maxsize=256)
def _outline(text: str) -> tuple[str, list[tuple[str, set[str], bool]]]:
    """Its heading, and its first assertions, each with its meanings and whether it is news."""
    heading = re.match(_HEADING, text)
    body = text[heading.end() if heading else 0 : _MOST_CHARS].replace("’", "'")
    said = (s for line in body.splitlines() for s in prose.sentences(" ".join(line.split())))
    asserting = [s for s in said if not (s.endswith("?") or re.match(_NO_ASSERTION, s))]
    return ((heading and heading[2]) or "").casefold(), [
        (s, {_sense(word) for word in prose.words(s)} - {""}, says_changed(s))
        for s in asserting[:_MOST_SENTENCES]
    ]


@lru_cache(maxsize=1 << 12)
def _sense(word: str) -> str:
    """Opposites have one sense. A number or a vague word has none."""
    return "" if word[0].isdigit() or is_vague(word) else affirmed(word) or meaning(word)


def between_sentences(older: str, newer: str) -> str | None:
    for old, new in product(read_statements(older), read_statements(newer)):
        if _apply_in_different_settings(old, new):
            continue
        if _retires(new, old) or _retires(old, new):
            return RETIRED
        if old.negated != new.negated:
            if _denies(old, new) if old.negated else _denies(new, old):
                return DENIED
        elif _give_rival_values(old, new):
            return RIVAL_VALUES
    return None


def _topic(statement: Statement) -> frozenset[str]:
    return statement.meanings - meanings(VAGUE)


def _apply_in_different_settings(old: Statement, new: Statement) -> bool:
    here, there = ({word.text[:3] for word in s.words if word.text in SETTINGS} for s in (old, new))
    if here and there:
        return not here & there
    # What is said without a setting is taken to be said of production.
    return bool((here | there) - {"pro"}) and not (old.former or new.former)


def _retires(change: Statement, other: Statement) -> bool:
    given_up = change.former - change.meanings
    if not given_up or other.negated or other.episode or change.negated:
        return False
    if not given_up <= other.meanings:
        return False
    # The new value follows "to" or "with". The rest says what the change was made to.
    about = {
        word.meaning
        for word in change.words
        if word.preposition not in ("to", "with", "by", "onto") and word.kind == WORD
        if word.in_subject or word.preposition or not change.verb
    }
    theirs = _topic(other) - change.former
    if not about or not theirs:
        return any(not gone[0].isdigit() for gone in given_up)
    subjects_differ = all(
        any(word.in_subject and word.meaning not in b.meanings | b.former for word in a.words)
        for a, b in ((change, other), (other, change))
    )
    return bool(about & theirs) and not subjects_differ


def _denies(negative: Statement, positive: Statement) -> bool:
    """A denial covers what is as specific as it is, or more. An exception to a rule does not."""
    neutral = meanings(word_set("allow enable mandatory true support"))
    denied, said = _topic(negative) - neutral, _topic(positive) - neutral
    if negative.episode != positive.episode or not denied or not denied <= said:
        return False
    extra = [word for word in positive.words if word.meaning in said - denied]
    has_subject = any(word.in_subject for word in negative.words)
    if not extra or (negative.changed and not has_subject):
        return True
    narrowed = has_subject and any(word.in_subject for word in extra)
    return len(denied) > 1 and len(extra) < 3 and not narrowed


def _give_rival_values(old: Statement, new: Statement) -> bool:
    if new.episode or (old.episode and not new.changed):
        return False
    mine = [word for word in old.words if word.meaning not in new.meanings]
    theirs = [word for word in new.words if word.meaning not in old.meanings]
    return any(
        _otherwise_alike(old, new, _beside(a, mine), _beside(b, theirs), a)
        for a, b in product(mine, theirs)
        if _can_be_value(a, old) and _can_be_value(b, new) and _exclude(old, new, a, b)
    )


def _can_be_value(word: Word, statement: Statement) -> bool:
    """A subject says what is meant, unless it is the answer: "Dana owns it", "X is the lead"."""
    if word.in_subject:
        role = statement.meanings & meanings(ROLE_VERBS) and not statement.passive
        alone = sum(other.in_subject for other in statement.words) == 1
        return alone and not word.is_quantity and bool(statement.identifies or role)
    condition = word.preposition in _CONDITIONS and word.kind in (WORD, NAME, CODE)
    return not condition and word.text not in SETTINGS


def _exclude(old: Statement, new: Statement, a: Word, b: Word) -> bool:
    """Whether `a` and `b` fill a place that has room for only one."""
    lists = not new.changed and (_lists(old) or _lists(new))
    if a.is_quantity or b.is_quantity:
        refines = f"{a.text}.".startswith(f"{b.text}.") or b.text.startswith(f"{a.text}.")
        versions = (lists or old.negated) and _is_version(a, old)
        return a.kind == b.kind and not refines and not versions
    if old.negated or old.episode or (old.one_of_many and a.kind == WORD):
        return False
    if lists and not a.preposition == b.preposition in ("through", "via"):
        return False
    if DAY in (a.kind, b.kind):
        return a.kind == b.kind
    named = WORD not in (a.kind, b.kind)
    if a.in_subject or b.in_subject:
        alike = _topic(old) - {a.meaning} == _topic(new) - {b.meaning}
        return alike and (named or a.in_subject == b.in_subject or a.kind != b.kind)
    if new.changed:
        return named or b.preposition in ("to", a.preposition)
    return _fill_one_place(old, new, a, b)


def _fill_one_place(old: Statement, new: Statement, a: Word, b: Word) -> bool:
    """Nothing says that the two are alternatives but where each stands in its predicate."""
    named = WORD not in (a.kind, b.kind)
    if _assigns(old, new) and _assigns(new, old) and (named or _is_attribute(old) or old.verb):
        return True
    uses = (meaning("use"), "")
    if named and any(
        s.verb in uses and w.preposition in _MEANS | _PLACES for s, w in ((old, b), (new, a))
    ):
        return True  # "we use X for billing", "billing runs on Y"
    if a.preposition != b.preposition and not {a.preposition, b.preposition} <= _PLACES:
        return False
    if a.preposition:
        placed = old.verb == new.verb and a.preposition not in ("on", "at")
        is_kept = old.passive or old.verb in meanings(VAGUE)
        return named or (placed and (is_kept or a.preposition in _MEANS))
    # Two kinds of one thing, as soft deletes and hard deletes are.
    same_head = _head(a, old) == _head(b, new) != "" and old.verb in (
        *meanings(VAGUE),
        "",
        meaning("prefer"),
    )
    return same_head or (a.kind == b.kind == CODE) or (named and old.verb != meaning("use"))


def _lists(statement: Statement) -> bool:
    """Whether it names one of many: what is supported, included, available."""
    listing = statement.verb in meanings(_LISTING_VERBS) and not statement.passive
    able = any(re.search(r"(?<!ns)[ai]ble$|^support", word.text) for word in statement.words)
    return listing or able or statement.one_of_many or statement.verb == meaning("support")


def _is_version(word: Word, statement: Statement) -> bool:
    at = statement.words.index(word)
    return word.kind == "number" and at > 0 and statement.words[at - 1].kind == NAME


def _assigns(statement: Statement, other: Statement) -> bool:
    """Both "the logger is X" and "we use X for logging" say what does a job."""
    if statement.verb != meaning("use"):
        return not statement.verb and not any(w.preposition for w in statement.words[-1:])
    jobs = (word for word in statement.words if word.preposition in ("for", "as"))
    return any(word.meaning in other.meanings for word in jobs)


def _is_attribute(statement: Statement) -> bool:
    subject = [word for word in statement.words if word.in_subject]
    return any(word.meaning in meanings(_ATTRIBUTES) or word.kind == CODE for word in subject[-1:])


def _head(word: Word, statement: Statement) -> str:
    """The last word of the phrase that `word` qualifies."""
    last = [other for other in statement.words if other.phrase == word.phrase][-1]
    return "" if last is word else last.meaning


def _beside(value: Word, differing: list[Word]) -> list[Word]:
    """What else sets a statement apart, once its value and the words of that value are gone."""

    def belongs(word: Word) -> bool:
        if value.kind in (DAY, "clock") and word.is_quantity:
            return True
        return not value.is_quantity and word.phrase == value.phrase

    return [w for w in differing if w is not value and (w.in_subject or not belongs(w))]


def _otherwise_alike(
    old: Statement, new: Statement, mine: list[Word], theirs: list[Word], value: Word
) -> bool:
    shared = _topic(old) & _topic(new)
    own_verbs = all(a.verb in _topic(a) - b.meanings for a, b in ((old, new), (new, old)))
    if not (shared or old.verb == new.verb not in ("", meaning("use"))) or (
        own_verbs and (mine or theirs or not value.is_quantity)
    ):
        return False
    extra = mine + theirs
    if any(word.preposition in _CONDITIONS or word.is_quantity for word in extra):
        return new.changed and not theirs
    if mine and theirs:
        # Words of their own are a rewording, unless they stand in one place and so contrast.
        contrast = {word.in_subject for word in mine} & {word.in_subject for word in theirs}
        if contrast or any(word.kind != WORD for word in extra):
            return False
    elif value.kind in (WORD, CODE) and any(word.in_subject for word in extra):
        return new.changed
    return len(extra) <= len(shared) + new.changed

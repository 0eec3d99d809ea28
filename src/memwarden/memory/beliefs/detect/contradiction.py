"""Two statements conflict when they are about one thing and differ in exactly one respect."""

from itertools import product

from memwarden.memory.beliefs.detect.shortlist import close_sentences
from memwarden.memory.beliefs.detect.statements import Statement, read_statements
from memwarden.memory.beliefs.detect.tokens import Kind
from memwarden.memory.beliefs.detect.values import give_rival_values, is_choice, topic
from memwarden.memory.beliefs.detect.vocabulary import vocabulary

RETIRED = "one gives up what the other relies on"
DENIED = "one denies what the other says"
RIVAL_VALUES = "they give different values for one thing"

_PAIRS_PARSED = 12


def contradiction(older: str, newer: str) -> str | None:
    """Why the two texts seem unable to both be true, or None."""
    pairs = sorted(close_sentences(older, newer), reverse=True)[:_PAIRS_PARSED]
    return next(filter(None, (between_sentences(p.older, p.newer) for p in pairs)), None)


def between_sentences(older: str, newer: str) -> str | None:
    for old, new in product(read_statements(older), read_statements(newer)):
        if _apply_in_different_settings(old, new):
            continue
        if _retires(new, old) or _retires(old, new):
            return RETIRED
        if old.negated != new.negated:
            if _denies(old, new) if old.negated else _denies(new, old):
                return DENIED
        elif _opposite_order(old, new):
            return DENIED
        elif give_rival_values(old, new):
            return RIVAL_VALUES
    return None


def announces_change(older: str, newer: str, *, apart: bool) -> bool:
    """Whether a conflict reads as an update: it says so, or a new value came some time later."""
    said_so = any(
        s.changed for p in close_sentences(older, newer) for s in read_statements(p.newer)
    )
    return said_so or (apart and contradiction(older, newer) == RIVAL_VALUES)


def _apply_in_different_settings(old: Statement, new: Statement) -> bool:
    settings = vocabulary().settings
    here, there = old.meanings & settings, new.meanings & settings
    if here and there:
        return not here & there
    # What is said without a setting is taken to be said of production.
    return bool((here | there) - {"product"}) and not (old.former or new.former)


def _retires(change: Statement, other: Statement) -> bool:
    if not change.former or other.negated or other.episode or change.negated:
        return False
    given_up = change.former - change.meanings
    values = {t.meaning for t in other.tokens if t.kind is not Kind.WORD}
    if not given_up or not (
        given_up <= other.meanings or (given_up & values and len(given_up) < 3)
    ):
        return False
    if change.former - other.meanings and not given_up <= values:
        return False
    # The new value follows `to` or `with`; the rest says what the change was made to.
    about = {
        t.meaning
        for t in change.tokens
        if t.preposition not in ("to", "with", "by", "onto") and not is_choice(t)
        if t.kind is not Kind.QUANTITY and (t.in_subject or t.preposition or not change.verb)
    }
    theirs = topic(other) - change.former
    jobs = {word for t in other.tokens for word in vocabulary().jobs.get(t.group, ())}
    if not about - jobs or not theirs:
        return any(not meaning[0].isdigit() for meaning in given_up)
    return bool(about & theirs) and not _subjects_differ(change, other)


def _subjects_differ(one: Statement, other: Statement) -> bool:
    return all(
        any(t.in_subject and t.meaning not in b.meanings | b.former for t in a.tokens)
        for a, b in ((one, other), (other, one))
    )


def _denies(negative: Statement, positive: Statement) -> bool:
    """A denial covers what is as specific as it is, or more. An exception to a rule does not."""
    if negative.episode != positive.episode:
        return False
    # How it is done instead ("asynchronously, through a queue") does not narrow a denial.
    means = {t.meaning for t in negative.tokens if t.preposition in ("through", "via", "using")}
    said = topic(positive)
    denied = topic(negative) - (means - said if negative.opposed else set())
    neutral = {"allow", "enabl", "mandatori", "true", "support"}
    if not denied - neutral or denied - said - neutral:
        return False
    if len(denied) < 2 and denied != said and not any(t.group for t in negative.tokens):
        return False
    extra = [t for t in positive.tokens if t.meaning not in denied and t.meaning not in neutral]
    if not extra:
        return not (denied - said and said - denied)
    if negative.changed and not any(t.in_subject for t in negative.tokens):
        return True
    narrowed = any(t.in_subject for t in extra) and any(t.in_subject for t in negative.tokens)
    return len(denied) > 1 and len(extra) < 3 and not narrowed and not denied - said


def _opposite_order(old: Statement, new: Statement) -> bool:
    if topic(old) ^ topic(new) != {"befor", "after"}:
        return False
    return old.tokens[0].meaning == new.tokens[0].meaning

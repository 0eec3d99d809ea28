"""Cut a passage into sentences, and a sentence into statements that stand alone."""

import re
import textwrap
from collections.abc import Iterator

from memwarden.reading.prose import PREPOSITIONS, STOP_WORDS, Clause, split_clauses, word_set

LONGEST = 3000
"""Leaves room in a summary for the heading and the names that are put in."""

_ENCLOSED = re.compile(r'`[^`]{1,500}`|"[^"]{1,300}"|“[^”]{1,300}”|\([^()]{1,300}\)')
_END = re.compile(r"(?<=[.!?…؟।])\s+|(?<=[。！？])(?![」』）。！？])|(?<=[.!?][\"”)])\s+(?=[A-Z])")
_NO_END = re.compile(
    r"(?:\b(?:Dr|Mrs?|Ms|Prof|St|Jr|Sr|vs|cf|approx|incl|excl|ca|bzw|Nr|Fig|[ei]\.[ge]|z\. ?B|z)"
    r"|\b[A-Z]\.[A-Z]|\b(?:am|vom|zum|den|der|bis) \d\d?|\b[A-Z][a-z]+ [A-Z])\.$"
)
_NO_END_BEFORE_LOWER = re.compile(r"(?:\b(?:etc|Inc|Ltd|Co|No|[ap]\.m|min|max|sec)|\.\.| )\.$")
_ASKS_ON = re.compile(
    r"(?:[,;]| [-–—]) (?:so |but |and )?(?=(?:can|could|would|will|do|did|should|is|are) "
    r"(?:you|we|I|it|that|there|anyone|someone)\b|any (?:idea|thought)|(?:what|how|why) (?:do"
    r"|should|is)\b)"
)
_JOINT = re.compile(r"[,;]| (?:and|but|while|whereas) ")
# These reach over "and", so that neither half may be said alone.
_SCOPES = re.compile(
    r"\b(?:if|unless|when|whenever|until|because|since|so|that|whether|either|or|between|said|says"
    r"|thinks?|thought|claims?|claimed|told|only|except|otherwise|then|instead|such as"
    r"|including|like)\b|: |\b[ei]\.[ge]\.",
    re.IGNORECASE,
)
_NO_SUBJECT = re.compile(
    r"[,'’](?!s )|\b(?:wh(?:o|at|ere|ich|y)|how|here|there)\b|^\w+ing (?:an?|the) ", re.I
)
_LONGEST_SPLIT = 400
_FOREIGN = word_set(
    "der das und ist sind nicht ein eine auf mit für wir ich wird le la les est sont des une du "
    "pour dans avec nous je pas sur el los las es una del que por para con se en de il di che sono "
    "gli è não uma em het een zijn niet och är att jest nie się w z na bir ve"
)
_ENGLISH = STOP_WORDS - word_set("a i me my in on no do to so was am an as die he of is d m s t")


def sentences(passage: str) -> Iterator[str]:
    masked = _ENCLOSED.sub(lambda found: "_" * (len(found[0]) - 2) + found[0][-2:], passage)
    start = 0
    for cut in _END.finditer(masked):
        tail = masked[max(start, cut.start() - 30) : cut.start()]
        goes_on = not masked[cut.end() : cut.end() + 1].isupper()
        if not (_NO_END.search(tail) or (goes_on and _NO_END_BEFORE_LOWER.search(tail))):
            yield from _parts(passage[start : cut.start()])
            start = cut.end()
    yield from _parts(passage[start:])


def _parts(sentence: str) -> list[str]:
    """ "The port is 80, can you check?" tells something before it asks."""
    if len(sentence) > LONGEST:
        return textwrap.wrap(sentence, LONGEST, break_on_hyphens=False)
    if sentence.endswith("?") and (asks := _ASKS_ON.search(sentence)):
        told = sentence[: asks.start()]
        if not _SCOPES.match(told) and subject_of(told):
            return [told, sentence[asks.end() :]]
    return [sentence] if sentence.strip(" .…!?") else []


def statements(sentence: str) -> list[str]:
    """The sentence itself, unless every clause of it has a subject and is true alone."""
    first = sentence.split(" ", 1)[0].lower()
    if len(sentence) > _LONGEST_SPLIT or not _JOINT.search(sentence) or first in PREPOSITIONS:
        return [sentence]
    if _SCOPES.search(sentence):
        return [sentence]
    clauses = split_clauses(sentence)
    whole = len(clauses) > 1 and all(_stands_alone(clause, sentence) for clause in clauses)
    return [clause.text for clause in clauses] if whole else [sentence]


def _stands_alone(clause: Clause, sentence: str) -> bool:
    """A wrong cut stores a falsehood and a missed one costs little, so any doubt is a no."""
    verb, _, rest = clause.predicate.partition(" ")
    if not clause.subject or _NO_SUBJECT.search(clause.subject) or clause.dependent:
        return False
    if not rest or "," in rest or "-" in verb:  # as often a list: "ids and harmless flags"
        return False
    return clause.text in sentence or any(
        f" {joint} {clause.predicate}" in sentence for joint in ("and", "but")
    )


def subject_of(sentence: str) -> str:
    return split_clauses(sentence[:_LONGEST_SPLIT])[0].subject


def is_english(sentence: str) -> bool:
    """Rewriting must leave other languages alone: "I server" is Italian for "the servers"."""
    if sentence.isascii() and _FOREIGN.isdisjoint(sentence.lower().split()):
        return True
    words = re.findall(r"[^\W\d_]+", sentence.lower())
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return foreign <= sum(word in _ENGLISH for word in words) or (
        foreign == 1 and len(words) > 3 and _FOREIGN.isdisjoint(words)
    )

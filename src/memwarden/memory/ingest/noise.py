"""Recognise what is not worth remembering, and say why."""

import re
from collections.abc import Collection
from functools import cache

from memwarden.memory.ingest import chatter
from memwarden.memory.ingest.claims import Why
from memwarden.memory.ingest.sentences import subject_of
from memwarden.memory.present import NOTICE
from memwarden.reading.prose import NEGATIONS, STOP_WORDS, fold, stem, terms, words

_OUR_OUTPUT = re.compile(
    rf"^(?:Stored |May conflict with )?\[m_[0-9a-f]{{12}}\]|\"id\": ?\"m_[0-9a-f]{{12}}\""
    rf"|{re.escape(NOTICE)}|^(?:ALLOW|(?:BLOCK|VIOLATION) [A-Z_]+) \((?:entry \d+|not recorded)\)"
    r"|^(?:Recall is lexical: |Cut to fit max_tokens: |No memory matches\.|memwarden briefing\.)"
    r"|^(?:Superseded: m_|Release the one that is wrong,|Rules that the person confirmed:)"
    r"|^(?:Open tasks:|Facts gone stale \(|New violations \(tell|Ingested: \d+ stored)"
    r"|^- (?:decision|constraint|[A-Z_]{6,}|\S+ (?:open|started|blocked|\w+ed)"
    r"|m_[0-9a-f]{12}): \".*\"$"
)
_CITES_MEMORY = re.compile(
    r"\[m_[0-9a-f]{12}\]|^(?:according to|based on|from|per) (?:my|the project|project|the stored)"
    r" memor(?:y|ies)[,:]|^(?:memwarden|my memory|the project memory) (?:says|shows|recalls)\b",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"(?:[\[\d][\d:.,TZ/ +\]-]{7,35})?\[?(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL|FAILED"
    r"|PASSED)\b[\]: ]"
    r"|Traceback \(most|File \".*\", line \d|at [\w.$<>]+ ?\(.*\)$|[\w.]+(?:Error|Exception): "
    r"|\$ \w|>>> |@@ |diff --git|(?:\+\+\+|---) [ab]/|npm (?:ERR|WARN)|#include|#!/"
    r"|(?:from [\w.]+ )?import [\w.]+(?:, [\w.]+| as \w+)*;?$|(?:def|func|fn|function) \w+\("
    r"|(?:const|let|var) \w+ =|\"[^\"]{1,80}\": ?[\"\d\[{tfn]|[\[{] ?[\"{]|[\]})][\]}),;]*$"
    r"|</?\w+[^<>]*>$"
    r"|.*(?:\{|\);)$|[A-Za-z0-9+/=]{60,}$|(?:\w+ = )?[\w.]+\([^()]*\)$"
)
_AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|should|would|will|has|have)"
_ASKS = re.compile(
    rf"¿|(?:who|what|when|where|why|how)(?:'s| {_AUXILIARY}\b)|how (?:many|much|long|often)\b"
    rf"|(?:which|what) (?!(?:we|i|you|they|it)\b)\w+ {_AUXILIARY}\b"
    rf"|{_AUXILIARY} (?:you|we|i|they|anyone|someone|there)\b|any (?:idea|thought)",
    re.IGNORECASE,
)
_ENDS_ASKING = re.compile(r"(?<!\()[?？؟][!?\"”)\s]*$|(?:です|ます)か。?$")
_FLAGS = re.VERBOSE | re.IGNORECASE
_OPENER = re.compile(
    rf"(?:(?:{chatter.OPENERS})(?:[,:!]|\.\.\.|\ [-–—])?|(?:{chatter.MARKED_OPENERS})(?:[,:]"
    rf"|\ ?[–—]|\ -))\ +",
    _FLAGS,
)
_GREETS = re.compile(r"(?i:hi|hey|hello|thanks|thank you|(?:good )?morning) [A-Z]\w+(?:,| [-–—]) ")
_CLOSER = re.compile(
    r"(?:,? (?:lol|haha|btw|fyi|:\w+:|[:;]-?[)D(])|, (?:thanks|thank you|please|ugh|though|sorry"
    r"|by the way))[.!]*$",
    re.IGNORECASE,
)
_NARRATION = re.compile(chatter.NARRATION, _FLAGS)
_OWN_NEXT_STEP = re.compile(chatter.OWN_NEXT_STEP, _FLAGS)
_PLEASANTRY = re.compile(rf"{chatter.PLEASANTRIES}|(?:{chatter.UNSPACED_GREETINGS})\W*$", _FLAGS)
_SMALL_TALK = re.compile(chatter.SMALL_TALK, _FLAGS)
_PRAISE = re.compile(chatter.PRAISE, _FLAGS)
_TO_SOMEONE = re.compile(r"\byour?\b|!$", re.IGNORECASE)
_VOCATIVE = re.compile(r", [A-Z]\w+\W*$")
_OF_SOMETHING = re.compile(r"\b(?:i|we|my|our|the|it|he|she|they)\b", re.IGNORECASE)
_REQUEST = re.compile(chatter.REQUEST, _FLAGS)
_STANDING = re.compile(
    r"\b(?:always|never|must|only|every|each|before|after|when|whenever|with|from now on|don't"
    r"|do not|prefer)\b",
    re.IGNORECASE,
)
_SPECIFIC = re.compile(r"\d|`|\w[_/@]\w|\w\.\w\w|[a-z][A-Z]|(?<=[\w,:] )(?!I\b)[A-Z]")
_NAMES_A_SUBJECT = re.compile(r"(?:the|our|my) |\w+s (?:are|must|always|never) ", re.IGNORECASE)
_DIGIT, _LETTER = re.compile(r"\d"), re.compile(r"[^\W\d]")
_MOST_OPENERS = 5


def is_recalled(line: str) -> bool:
    return bool(_OUR_OUTPUT.search(line))


def is_code(line: str) -> bool:
    return bool(_CODE.match(line))


def is_specific(text: str) -> bool:
    """Whether it has a number, a name or an identifier."""
    return bool(_SPECIFIC.search(text))


def trimmed(sentence: str) -> str:
    """Without the "OK, so" before it and the ", thanks" after it."""
    rest = sentence
    for _ in range(_MOST_OPENERS):
        if not (opener := _GREETS.match(rest) or _OPENER.match(rest)):
            break
        rest = rest[opener.end() :]
    return _CLOSER.sub("", rest.replace(" btw,", ",")) or sentence


def why_dropped(sentence: str, names: Collection[str], *, by_assistant: bool) -> Why | None:
    """`sentence` is trimmed, and `names` are the folded names of those who are talking."""
    said = sentence.replace("’", "'")
    if _CITES_MEMORY.search(said):
        return Why.RECALLED
    if is_question(said):
        return Why.QUESTION
    telling = said.lower().startswith("thanks to ")
    if _PLEASANTRY.match(said) and not telling and not _goes_on_to_tell(said):
        return Why.GREETING
    if is_empty(said, names):
        return Why.GREETING if greets(said) else Why.FILLER
    if _NARRATION.match(said) and not _goes_on_to_tell(said) and not _presents_an_item(said):
        return Why.FILLER
    lasting = is_specific(_VOCATIVE.sub("", said)) or _STANDING.search(said)
    if not lasting and _is_passing(said, in_conversation=bool(names)):
        return Why.FILLER
    return Why.FILLER if by_assistant and _OWN_NEXT_STEP.match(said) else None


def greets(sentence: str) -> bool:
    return not _greetings().isdisjoint(words(" ".join(sentence.split(maxsplit=3)[:3])))


def is_question(sentence: str) -> bool:
    return bool(_ENDS_ASKING.search(sentence) or (sentence[-1] != "." and _ASKS.match(sentence)))


def is_empty(text: str, names: Collection[str] = ()) -> bool:
    """Whether it has only words that could be said in any conversation."""
    if _DIGIT.search(text) and not any(map(_DIGIT.search, names)):
        return not _LETTER.search(text)
    content = [word for word in words(text) if word not in STOP_WORDS and word not in names]
    if not _empty_words().issuperset(content):
        return not _LETTER.search(text)
    # Everyday words do say something of a named subject: "The job is ready".
    return len(content) < 2 or not (_NAMES_A_SUBJECT.match(text) and subject_of(text))


def is_plain_heading(title: str) -> bool:
    return all(term.isdigit() or term in _plain_heading_stems() for term in terms(title))


def _goes_on_to_tell(sentence: str) -> bool:
    """As in "Sorry for the delay, the port is 8080"."""
    rest = re.split(r"[,:;] | [-–—] | (?:but|that) ", sentence, maxsplit=1)[1:]
    return bool(rest) and is_specific(rest[0]) and len(terms(rest[0])) > 1


def _is_passing(sentence: str, *, in_conversation: bool) -> bool:
    if _SMALL_TALK.search(sentence) or (_PRAISE.search(sentence) and _TO_SOMEONE.search(sentence)):
        return True
    return in_conversation and bool(_REQUEST.match(sentence) or _is_remark(sentence))


def _is_remark(sentence: str) -> bool:
    """One telling word, said of nothing that is named: "Nice setup", "That part is slow"."""
    telling = set(words(sentence)) - STOP_WORDS - _empty_words()
    if len(telling) > 1 or not sentence.isascii() or not NEGATIONS.isdisjoint(words(sentence)):
        return False
    subject = subject_of(sentence).lower()
    return subject.startswith(("that ", "this ")) or not (subject or _OF_SOMETHING.search(sentence))


def _presents_an_item(sentence: str) -> bool:
    """As in "That's a known Safari bug". The name of whoever is addressed is no item."""
    presents = sentence.lower().startswith(("here", "that"))
    return presents and is_specific(_VOCATIVE.sub("", sentence))


@cache
def _empty_words() -> frozenset[str]:
    """Stems would be too coarse: "important" and "imports" share one."""
    endings = ("", "s", "ed", "ing")
    roots = {root for verb in chatter.VAGUE_VERBS for root in (verb, verb.removesuffix("e"))}
    roots |= {verb + "t" for verb in ("get", "let", "chat")}
    inflected = {root + ending for root in roots for ending in endings}
    return frozenset(map(fold, chatter.EMPTY_WORDS | inflected))


@cache
def _plain_heading_stems() -> frozenset[str]:
    return frozenset(map(stem, chatter.PLAIN_HEADINGS))


@cache
def _greetings() -> frozenset[str]:
    return frozenset(map(fold, chatter.GREETINGS))

"""Whether a text names someone: Frank, but not a frank discussion, nor Frankfurt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from memwarden.memory.forget.entries import Entry, outline
from memwarden.memory.forget.vocabulary import (
    ABBREVIATIONS,
    ALSO_WORDS,
    NAME_SUFFIXES,
    PARTIES,
    RECORDS,
    RELATIONS,
    ROLES,
)
from memwarden.reading import prose
from memwarden.reading.identifiers import UNSPACED, Kind, Token, squeeze
from memwarden.reading.prose import STOP_WORDS, stem

Name = tuple[Token, ...]

_LABELS = frozenset(map(stem, PARTIES | RECORDS))
_NOT_A_NAME = ("ed", "er", "or", "ist", "ing", "ly", "day", "ant", "ent", "cian", "yee", "ive")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_IS_UNSPACED = re.compile(f"[{UNSPACED}\uac00-\ud7a3]+")


class Fit(IntEnum):
    DOUBTFUL = 1
    LONGER = 2
    """Part of a longer name, which may be someone else's."""
    EXACT = 3


@dataclass(frozen=True)
class Mention:
    fit: Fit
    first: int
    last: int
    full_name: str = ""


def is_label(word: str) -> bool:
    return stem(word) in _LABELS


def is_capitalised(token: Token) -> bool:
    """Scripts without capitals count, and so does iPhone."""
    return token.kind is Kind.WORD and not token.text.islower()


def mention(name: Name, entry: Entry) -> Mention | None:
    if outline(name[0].text) not in entry.outline:
        return None
    return max(_mentions(name, entry), key=lambda found: found.fit, default=None)


def _spellings(text: str) -> set[str]:
    short = " ".join(ABBREVIATIONS.get(word, word) for word in text.lower().lstrip("@").split())
    return {squeeze(short), squeeze(short.translate(_UMLAUTS))}


def _mentions(name: Name, entry: Entry) -> Iterator[Mention]:
    parts = [token.text for token in name]
    wanted = _spellings(" ".join(parts))
    turned = _spellings(" ".join([parts[-1], *parts[:-1]]))
    found = entry.tokens
    kinds = {Kind.WORD, Kind.CODE, Kind.HANDLE, *(token.kind for token in name)}
    for first, token in enumerate(found):
        if _IS_UNSPACED.fullmatch(parts[0]) and "".join(parts) in token.text != "".join(parts):
            # Without spaces, a name's end cannot be seen: 张伟 is inside 张伟明.
            running = len(token.text) > len("".join(parts)) + 2
            yield Mention(Fit.LONGER if running else Fit.DOUBTFUL, first, first)
        for last in range(first, min(first + len(name) + 1, len(found))):
            if found[last].kind not in kinds:
                break
            written = entry.text[token.start : found[last].end]
            spellings = _spellings(written)
            if spellings & wanted or (spellings & turned and _is_turned(written)):
                yield _judge(name, entry, first, last)
            elif _has_initial(name, found[first : last + 1]):
                yield Mention(Fit.LONGER, first, last, squeeze(written))


def _is_turned(written: str) -> bool:
    """Catalogues write "Lee, Ann" and "LEE Ann"."""
    return ", " in written or (written.split()[0].isupper() and not written.isupper())


def _has_initial(name: Name, span: list[Token]) -> bool:
    ends = [span[0].form, span[-1].form]
    return len(span) == 3 and is_capitalised(span[1]) and ends == [part.form for part in name]


def _judge(name: Name, entry: Entry, first: int, last: int) -> Mention:
    found = entry.tokens
    if len(name) == 1 and (first != last or _is_ordinary_word(entry, first)):
        spaced_out = first != last and all(map(is_capitalised, found[first : last + 1]))
        return Mention(Fit.EXACT if spaced_out else Fit.DOUBTFUL, first, last)
    start, end = first, last
    while start and _extends(entry, start - 1, start - 1):
        start -= 1
    while end + 1 < len(found) and _extends(entry, end, end + 1):
        end += 1
    if (start, end) == (first, last):
        return Mention(Fit.EXACT, first, last)
    return Mention(Fit.LONGER, start, end, squeeze(entry.text[found[start].start : found[end].end]))


def _extends(entry: Entry, left: int, added: int) -> bool:
    """Whether the tokens at `left` and after it are one name, `added` being the new one."""
    token, found = entry.tokens[added], entry.tokens
    gap = entry.text[found[left].end : found[left + 1].start]
    if token.form in NAME_SUFFIXES and added > left:
        return gap in (" ", ", ")
    if gap != " " or is_label(token.form) or token.form in STOP_WORDS:
        return False
    if token.kind in (Kind.NUMBER, Kind.CODE):
        return added > left and bool(re.fullmatch(r"v?\d{1,2}(\.\d+)*", token.form))
    if not token.text.istitle():
        return False
    if added > left or not _starts_sentence(entry, added):
        return True
    ordinary = token.form.endswith(_NOT_A_NAME) or token.form in ROLES
    verb = prose.is_base_verb(token.form) or prose.is_finite_verb(token.form)
    return not (ordinary or verb or token.form in RELATIONS)


def _starts_sentence(entry: Entry, index: int) -> bool:
    return index == 0 or entry.text[: entry.tokens[index].start].rstrip()[-1] in ".!?:;"


def _is_ordinary_word(entry: Entry, index: int) -> bool:
    found = entry.tokens
    token = found[index]
    before = found[index - 1].form if index else ""
    after = [t.text for t in found[index + 1 : index + 3]] + ["", ""]
    if token.kind is not Kind.WORD or (token.possessive and before not in prose.DETERMINERS):
        return False
    if token.text.islower() and before in prose.DETERMINERS:
        return True
    if token.form not in ALSO_WORDS:
        return False
    if stem(before) in _LABELS:  # "user mark has access", but not "the team will ship"
        determined = index > 1 and found[index - 2].form in prose.DETERMINERS
        acts = not after[0].islower() or prose.is_finite_verb(after[0], "the")
        return token.text.islower() and (determined or not acts)
    if token.form in ("april", "may", "june", "august") and (
        before in ("in", "since", "until", "last", "next", "by") or after[0][:1].isdigit()
    ):
        return True
    if not _starts_sentence(entry, index):
        return token.text.islower()
    if not after[0].islower() or entry.text[token.end] != " ":
        return False
    acts = prose.is_finite_verb(after[0], after[1]) or prose.is_adverb(after[0])
    plain_verb = after[0].endswith("s") and not prose.is_finite_verb(after[1])
    described = after[0] in ("and", "from", "who") or (
        after[0] == "the" and entry.clauses[0].subject.startswith(f"{token.text} the ")
    )
    return not (acts or described or (plain_verb and entry.clauses[0].subject in ("", token.text)))

"""Find a citation's lines in a later version of its file, or what became of them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from functools import lru_cache
from itertools import takewhile

from memwarden.evidence.citation_tokens import Token, occurrences, texts, tokens_of
from memwarden.evidence.citations import (
    MOST_LINES,
    Citation,
    cite,
    cite_match,
    place,
    safe_lines,
    safe_scope,
)
from memwarden.evidence.files.sources import Source
from memwarden.reading.prose import terms

_WORD = re.compile(r'\w+|[^\s"]')
_CANDIDATES = 12
_ADDED_LINES = 8
_ALIKE = 0.5
_ALIKE_FOR_ONE_LINE = 0.7
_ALIKE_ELSEWHERE = 0.8
_COMPARED_TOKENS = 600
_DIFF_LINES = 8
_DIFF_CHARS = 160


@dataclass(frozen=True)
class Followed:
    now: Citation | None
    """The same lines, or those that took their place. None if they are gone."""
    changed: str | None = None


def follow(cited: Citation, source: Source, claim: str) -> Followed:
    """Nobody chose the lines round a match: they count only if they lose a word of the claim."""
    whole = _follow(cited, source)
    if not whole.changed or "matched" not in cited:
        return whole
    matched = _follow(cited["matched"], source)
    if matched.now is None:
        return whole if whole.now else matched
    now = cite_match(source, matched.now["start"], matched.now["end"])
    shown = set(terms(cited["text"])) & set(terms(claim))
    still_shown = {term for one in (now, whole.now) if one for term in terms(one["text"])}
    if matched.changed or not shown <= still_shown:
        return Followed(now, matched.changed or _difference(cited, whole.now or now))
    return Followed(now)


def _follow(cited: Citation, source: Source) -> Followed:
    if source.digest.startswith(cited["digest"]):
        return Followed(cited | {"path": source.path})
    twins = [_words(source, scope) for scope in cited.get("twins", [])]
    scope = _words(source, cited["within"])
    places = _places(cited, source)
    same = [lines for lines, under in places if under == scope]
    # With one copy fewer than there were, the one that is missing may be ours.
    if len(same) > twins.count(scope):
        return Followed(cite(source, *min(same, key=lambda at: abs(at[0] - cited["start"]))))
    others = {lines for lines, under in places if under in twins}
    successor = _successor(cited, source, others)
    now = cite(source, *successor) if successor else None
    return Followed(now, _difference(cited, now))


def find_quoted(quote: tuple[int, str], source: Source) -> Followed:
    """Follow a line of which only the number and a shortened text were kept."""
    was_at, text = quote
    lines = [" ".join(line.split()) for line in safe_lines(source)]
    # A long line was quoted in part.
    is_part = text.endswith("…")
    same = [n for n, line in enumerate(lines, 1) if line == text or (is_part and text[:-1] in line)]
    cited = Citation(path=source.path, start=was_at, end=was_at, text=text, within=[], digest="-")
    if same := same or [first for (first, _), _ in _places(cited, source)]:
        return Followed(cite_match(source, min(same, key=lambda line: abs(line - was_at))))
    return _follow(cited | {"within": safe_scope(source, min(was_at, len(lines)))}, source)


@lru_cache(maxsize=8)
def _file_tokens(source: Source, ungrouped: bool) -> list[Token]:
    return tokens_of(source.path, safe_lines(source), ungrouped=ungrouped)


def _words(source: Source, lines: Sequence[str]) -> list[str]:
    """Of a scope, whose brackets and quotes are only a matter of style."""
    found = (text.lstrip('"') for text in texts(tokens_of(source.path, lines)))
    return [text for text in found if text not in ("(", ")")]


def _places(cited: Citation, source: Source) -> list[tuple[tuple[int, int], list[str]]]:
    """The first and last line of each copy of the cited text, and what that copy stands under."""
    for ungrouped in (False, True):
        wanted = tokens_of(source.path, cited["text"].split("\n"), ungrouped=ungrouped)
        among = _file_tokens(source, ungrouped)
        ends = [(among[at[0]], among[at[-1]]) for at in occurrences(source.path, wanted, among)]
        ends.sort(key=lambda pair: abs(pair[0].line - cited["start"]))
        if ends:
            return [
                (
                    _closed(cited, source, first.line, last.line),
                    _words(source, safe_scope(source, *first[1:])),
                )
                for first, last in ends[:MOST_LINES]
            ]
    return []


def _closed(cited: Citation, source: Source, first: int, last: int) -> tuple[int, int]:
    """With the bracket that a formatter put on a line of its own."""
    text = "".join(source.lines[first - 1 : last])
    opened = [side.count("(") - side.count(")") for side in (cited["text"], text)]
    follows = "".join(source.lines[last : last + 1]).lstrip().startswith(")")
    return first, last + (follows and opened[1] > opened[0])


def _successor(
    cited: Citation, source: Source, others: set[tuple[int, int]]
) -> tuple[int, int] | None:
    """The lines that are most like the cited ones, if they are enough like them."""
    old = _by_line(tokens_of(source.path, cited["text"].split("\n")))
    new = _by_line(_file_tokens(source, False))
    before = [text for line in old.values() for text in line][:_COMPARED_TOKENS]
    if not before:
        return None
    scored = []
    for start in _likely_starts(old, new, cited["start"]):
        first, last = _aligned(old, new, start)
        after = [text for n in range(first, last + 1) for text in new.get(n, ())]
        if not after or (first, last) in others:
            continue
        likeness = SequenceMatcher(None, before, after[:_COMPARED_TOKENS], autojunk=False).ratio()
        in_place = _words(source, safe_scope(source, first)) == _words(source, cited["within"])
        needed = _ALIKE if len(old) > 1 else _ALIKE_FOR_ONE_LINE
        same_name = in_place and _subject(before) == _subject(after)
        if same_name or likeness >= (needed if in_place else _ALIKE_ELSEWHERE):
            scored.append((in_place, likeness + same_name, (first, last)))
    return max(scored, key=lambda score: score[:2])[-1] if scored else None


def _by_line(tokens: Sequence[Token]) -> dict[int, tuple[str, ...]]:
    """Strings are taken apart too: one that was edited is still like what it was."""
    lines: dict[int, list[str]] = defaultdict(list)
    for token in tokens:
        lines[token.line] += _WORD.findall(token.text)
    return {number: tuple(line) for number, line in lines.items()}


def _subject(words: Sequence[str]) -> list[str]:
    """What a statement sets, calls or defines."""
    return list(takewhile(lambda word: word not in ("=", ":", "("), words))


def _likely_starts(
    old: dict[int, tuple[str, ...]], new: dict[int, tuple[str, ...]], was_at: int
) -> list[int]:
    """Each word votes for where the lines would start if it stayed put. Rare ones count more."""
    holders = defaultdict(list)
    for number, line in new.items():
        for word in set(line):
            holders[word].append(number)
    votes: dict[int, float] = defaultdict(float)
    for offset, line in old.items():
        for word in filter(re.compile(r"\w").search, set(line)):
            for number in holders[word]:
                votes[number - offset + 1] += 1 / len(holders[word])
    return sorted(votes, key=lambda start: (-votes[start], abs(start - was_at)))[:_CANDIDATES]


def _aligned(
    old: dict[int, tuple[str, ...]], new: dict[int, tuple[str, ...]], start: int
) -> tuple[int, int]:
    """The range at `start`, stretched or shrunk by the lines that were added or removed in it."""
    size = max(old)
    reach = max(size, _ADDED_LINES) if len(old) > 1 else 0
    near = [n for n in range(start - reach, start + size + reach) if n in new]
    matcher = SequenceMatcher(None, list(old.values()), [new[n] for n in near], autojunk=False)
    first, last = start + min(old) - 1, start + size - 1
    if blocks := matcher.get_matching_blocks()[:-1]:
        head, tail = blocks[0], blocks[-1]
        first = near[max(0, head.b - head.a)]
        last = near[min(len(near), tail.b + len(old) - tail.a) - 1]
    inside = [n for n in range(first, min(last + 1, first + MOST_LINES)) if n in new]
    return (inside[0], inside[-1]) if inside else (1, 0)


def _difference(cited: Citation, now: Citation | None) -> str:
    def lines(citation: Citation | None) -> list[str]:
        found = citation["text"].split("\n") if citation else []
        return [line.rstrip() for line in found if line.strip()]

    diff = [line for line in unified_diff(lines(cited), lines(now), n=0) if line[0] != "@"][2:]
    if len(diff) > _DIFF_LINES:  # some of each side, or a rewrite would show only what went
        sides = [[line for line in diff if line[0] == sign] for sign in "-+"]
        shown = [line for side in sides for line in side[: _DIFF_LINES // 2]]
        diff = [*shown, f"… and {len(diff) - len(shown)} more"]
    diff = [line if len(line) <= _DIFF_CHARS else f"{line[:_DIFF_CHARS]}…" for line in diff]
    if now is None:
        return "\n".join([f"The lines at {place(cited)} are gone:", *diff])
    if now["within"] != cited["within"]:
        was, under = (" > ".join(c["within"]) or "the top level" for c in (cited, now))
        return "\n".join([f"{place(now)} is now under {under}, and was under {was}.", *diff])
    return "\n".join([f"{place(now)} has changed:", *diff])

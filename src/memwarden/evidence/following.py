"""Find a citation's lines in a later version of its file, or what became of them.

Lines are compared as the tokens that a formatter leaves alone, so reformatting is not a change.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from memwarden.evidence.citations import (
    MOST_LINES,
    Citation,
    cite,
    cite_match,
    place,
    safe_lines,
    safe_scope,
)
from memwarden.evidence.sources import Source
from memwarden.reading.code import language_of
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
_TOKEN = re.compile(
    r"""\"\"\"|'''|(?P<prefix>\b[bfru]{1,2})?(?P<string>"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`"""
    r"""|(?:(?<=\b[bfru])|(?<!\w))'(?:\\.|[^'\\])*')|\w+|\\(?=.)|[^\s\\]"""
)
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_BEFORE_A_GROUP = ("=", ">", ":", "return", "import", "if", "elif", "while", "assert", "in")
_EITHER_QUOTE = ("python", "javascript", "typescript", "tsx")
_INDENTED = (".py", ".pyi", ".yml", ".yaml")


@dataclass(frozen=True)
class Followed:
    now: Citation | None
    """The same lines, or those that took their place. None if they are gone."""
    changed: str | None = None


class Token(NamedTuple):
    text: str
    line: int
    column: int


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


@lru_cache(maxsize=8)
def _file_tokens(source: Source, ungrouped: bool) -> list[Token]:
    return _tokens_of(source.path, safe_lines(source), ungrouped=ungrouped)


def _words(source: Source, lines: Sequence[str]) -> list[str]:
    """Of a scope, whose brackets and quotes are only a matter of style."""
    found = (text.lstrip('"') for text in _texts(_tokens_of(source.path, lines)))
    return [text for text in found if text not in ("(", ")")]


def _places(cited: Citation, source: Source) -> list[tuple[tuple[int, int], list[str]]]:
    """The first and last line of each copy of the cited text, and what that copy stands under."""
    for ungrouped in (False, True):
        wanted = _tokens_of(source.path, cited["text"].split("\n"), ungrouped=ungrouped)
        among = _file_tokens(source, ungrouped)
        ends = [(among[at[0]], among[at[-1]]) for at in _occurrences(source.path, wanted, among)]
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
    old = _by_line(_tokens_of(source.path, cited["text"].split("\n")))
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


def _tokens_of(path: str, lines: Sequence[str], *, ungrouped: bool = False) -> list[Token]:
    """`ungrouped` also drops the brackets that a formatter puts round a whole value to wrap it."""
    language = language_of(path)
    found = [
        Token(_in_one_style(token, language), number, token.start())
        for number, line in enumerate(lines, 1)
        for token in _TOKEN.finditer(line)
    ]
    dropped = set(_punctuation(found, language, ungrouped))
    return [token for at, token in enumerate(found) if at not in dropped]


def _texts(tokens: Sequence[Token]) -> list[str]:
    return [token.text for token in tokens]


def _occurrences(path: str, wanted: Sequence[Token], among: Sequence[Token]) -> Iterator[range]:
    """Where `wanted` stands whole, as indexes of `among`. `x = 30` is not in `x = 30 * 60`."""
    is_item = _texts(wanted[-1:]) == [","]
    wanted = wanted[:-1] if is_item else wanted
    needle, haystack = _texts(wanted), _texts(among)
    for at, text in enumerate(haystack if needle else ()):
        end = at + len(needle)
        if (
            text == needle[0]
            and haystack[at:end] == needle
            and _starts_whole(path, among, at)
            and _ends_whole(path, among, end, is_item)
            and (not path.endswith(_INDENTED) or _same_nesting(wanted, among[at:end]))
        ):
            yield range(at, end)


def _in_one_style(token: re.Match[str], language: str | None) -> str:
    string = token["string"]
    if string is None:
        return '"""' if token[0] == "'''" else token[0]
    # Elsewhere the kind of quote decides whether a variable in it is expanded.
    expands = language not in _EITHER_QUOTE and re.search(r"\$|#\{", string)
    if expands or string[0] == "`":
        return token[0]
    return (token["prefix"] or "") + '"' + re.sub(r"""\\(["'])""", r"\1", string[1:-1])


def _punctuation(tokens: Sequence[Token], language: str | None, ungrouped: bool) -> Iterator[int]:
    """Trailing commas, and semicolons that end a line."""
    opened: list[int] = []
    commas: dict[int, int] = {}
    for at, token in enumerate(tokens):
        following = _next_on_line(tokens, at)
        if token.text == ";" and following in ("", "}", "/"):
            yield at
        elif token.text == "," and opened:
            commas[opened[-1]] = commas.get(opened[-1], 0) + 1
        elif token.text in _OPENERS:
            opened.append(at)
        elif token.text in _CLOSERS:
            start = opened.pop() if opened else 0
            before = tokens[start - 1].text if start else ""
            is_group = start > 0 and token.text == ")" and before in _BEFORE_A_GROUP
            if tokens[at - 1].text == ",":
                is_tuple = language == "python" and is_group and before != "import"
                if is_tuple and commas.get(start) == 1:  # its one comma is what makes it a tuple
                    continue
                yield at - 1
            if ungrouped and is_group and following in ("", ";", ":", "#"):
                yield from (start, at)


def _next_on_line(tokens: Sequence[Token], at: int) -> str:
    following = tokens[at + 1 : at + 2]
    return following[0].text if following and following[0].line == tokens[at].line else ""


def _starts_whole(path: str, tokens: Sequence[Token], at: int) -> bool:
    """It starts its line, or was joined to it as an item of a list that is not commented out."""
    first = at
    while first and tokens[first - 1].line == tokens[at].line:
        first -= 1
    is_comment = any(_opens_comment(path, tokens, earlier) for earlier in range(first, at))
    return first == at or (tokens[at - 1].text in (*_OPENERS, ",") and not is_comment)


def _ends_whole(path: str, tokens: Sequence[Token], end: int, is_item: bool) -> bool:
    following = _next_on_line(tokens, end - 1)
    if following == ",":
        return is_item or _ends_whole(path, tokens, end + 1, is_item)
    if following in ("", *_CLOSERS) or tokens[end - 1].text in _OPENERS:
        return True
    return _opens_comment(path, tokens, end)


def _opens_comment(path: str, tokens: Sequence[Token], at: int) -> bool:
    pair = tokens[at].text + _next_on_line(tokens, at)
    return pair[0] == "#" or (pair in ("//", "/*") and language_of(path) != "python")


def _same_nesting(old: Sequence[Token], new: Sequence[Token]) -> bool:
    """Whether lines stand at the same levels, whatever the width of a level."""
    starts, depth = [], 0
    for at, token in enumerate(old):
        if depth <= 0 and all(at == 0 or side[at].line > side[at - 1].line for side in (old, new)):
            starts.append(at)
        depth += (token.text in _OPENERS) - (token.text in _CLOSERS)

    def levels(side: Sequence[Token]) -> list[int]:
        columns = [side[at].column + 0.5 * (side[at].text == "-") for at in starts]
        return [sorted({0, *columns}).index(column) for column in columns]

    return len(starts) == 1 or levels(old) == levels(new)

"""Text as the tokens that a formatter leaves alone, so that reformatting is not a change."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memwarden.reading.code import language_of

_TOKEN = re.compile(
    r"""\"\"\"|'''|(?P<prefix>\b[bfru]{1,2})?(?P<string>"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`"""
    r"""|(?:(?<=\b[bfru])|(?<!\w))'(?:\\.|[^'\\])*')|\w+|\\(?=.)|[^\s\\]"""
)
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_BEFORE_A_GROUP = ("=", ">", ":", "return", "import", "if", "elif", "while", "assert", "in")
_EITHER_QUOTE = ("python", "javascript", "typescript", "tsx")
_INDENTED = (".py", ".pyi", ".yml", ".yaml")


class Token(NamedTuple):
    text: str
    line: int
    column: int


def tokens_of(path: str, lines: Sequence[str], *, ungrouped: bool = False) -> list[Token]:
    """`ungrouped` also drops the brackets that a formatter puts round a whole value to wrap it."""
    language = language_of(path)
    found = [
        Token(_in_one_style(token, language), number, token.start())
        for number, line in enumerate(lines, 1)
        for token in _TOKEN.finditer(line)
    ]
    dropped = set(_punctuation(found, language, ungrouped))
    return [token for at, token in enumerate(found) if at not in dropped]


def texts(tokens: Sequence[Token]) -> list[str]:
    return [token.text for token in tokens]


def occurrences(path: str, wanted: Sequence[Token], among: Sequence[Token]) -> Iterator[range]:
    """Where `wanted` stands whole, as indexes of `among`. `x = 30` is not in `x = 30 * 60`."""
    is_item = texts(wanted[-1:]) == [","]
    wanted = wanted[:-1] if is_item else wanted
    needle, haystack = texts(wanted), texts(among)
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

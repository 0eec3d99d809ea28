"""A citation: lines of a file, kept so that they can be found again and compared."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NotRequired, TypedDict

from memwarden.evidence.citation_blocks import enclosing_lines, scope_of, statement_lines
from memwarden.evidence.files.sources import Source
from memwarden.text.display import printable, shorten
from memwarden.text.secrets import redact

MOST_LINES = 60
_LINE_CHARS = 1000
_MOST_TWINS = 20


class Citation(TypedDict):
    path: str
    start: int
    end: int
    text: str
    within: list[str]
    """What the first line stands under. It tells these lines from the same words elsewhere."""
    digest: str
    """Of the whole file: while that is the same, nothing needs to be searched."""
    twins: NotRequired[list[list[str]]]
    """What each other copy of the lines in the file stands under: none of them is ours, moved."""
    matched: NotRequired["Citation"]
    """The statement that a pattern matched, if the citation holds more than that."""


def cite(source: Source, start: int, end: int) -> Citation:
    """Lines count from 1, and `end` is included. The text is safe to store and to show."""
    lines = safe_lines(source, start, end)
    first = next((n for n, line in enumerate(lines, start) if line.strip()), start)
    citation = Citation(
        path=source.path,
        start=start,
        end=end,
        text="\n".join(lines),
        within=safe_scope(source, first),
        digest=source.digest[:16],
    )
    twins = [safe_scope(source, line) for line in _copies(source, first, end)]
    return citation | {"twins": twins} if twins else citation


def cite_match(source: Source, first: int, last: int | None = None) -> Citation:
    """The lines that a pattern matched, with enough of what encloses them to be understood."""
    statement = statement_lines(source, first, min(last or first, first + MOST_LINES - 1))
    matched, around = cite(source, *statement), enclosing_lines(source, *statement)
    return matched if around == statement else cite(source, *around) | {"matched": matched}


def place(citation: Mapping[str, Any]) -> str:
    """As it is written in `lines` evidence."""
    path, start, end = citation["path"], citation["start"], citation["end"]
    return f"{path}:{start}" if start == end else f"{path}:{start}-{end}"


def as_served(citations: Iterable[Citation]) -> list[dict[str, Any]]:
    """Without what only following needs, and without lines that another of them shows."""
    found = list({place(citation): citation for citation in citations}.values())

    def is_inside(inner: Citation, outer: Citation) -> bool:
        nested = outer["start"] <= inner["start"] and inner["end"] <= outer["end"]
        return inner is not outer and inner["path"] == outer["path"] and nested

    return [
        {"path": one["path"], "start": one["start"], "end": one["end"], "text": one["text"]}
        | ({"within": one["within"]} if one["within"] else {})
        for one in found
        if not any(is_inside(one, other) for other in found)
    ]


def safe_lines(source: Source, start: int = 1, end: int | None = None) -> list[str]:
    """Redacted one at a time, so that each keeps its number."""
    return [printable(_clipped(source.redacted(line))) for line in source.lines[start - 1 : end]]


def safe_scope(source: Source, line: int, column: int | None = None) -> list[str]:
    return [printable(shorten(redact(name), 200)) for name in scope_of(source, line, column)]


def _copies(source: Source, start: int, end: int) -> list[int]:
    lines = [line.strip() for line in source.lines]
    ours = lines[start - 1 : end]
    starts = (at for at, line in enumerate(lines) if ours[:1] == [line] and at != start - 1)
    return list(
        islice((at + 1 for at in starts if lines[at : at + len(ours)] == ours), _MOST_TWINS)
    )


def _clipped(line: str) -> str:
    """The hash stands for the rest of a minified line, so that a change there is still seen."""
    if len(line) <= _LINE_CHARS:
        return line
    rest = hashlib.sha256(line[_LINE_CHARS:].encode(errors="replace")).hexdigest()[:8]
    return f"{line[:_LINE_CHARS]}… [rest {rest}]"

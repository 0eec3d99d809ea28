"""A citation: lines of a file, kept so that they can be found again and compared."""

import hashlib
import re
from typing import TypedDict

from memwarden.evidence.citation_blocks import enclosing_lines, scope_of
from memwarden.evidence.files.sources import Source
from memwarden.text.display import printable, shorten
from memwarden.text.secrets import redact

MOST_LINES = 60
_LINE_CHARS = 1000
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/=]{20,}")


class Citation(TypedDict):
    path: str
    start: int
    end: int
    text: str
    within: list[str]
    """What the first line stands under. It tells these lines from the same words elsewhere."""
    digest: str
    """Of the whole file: while that is the same, nothing needs to be searched."""


def cite(source: Source, start: int, end: int) -> Citation:
    """Lines count from 1, and `end` is included. The text is safe to store and to show."""
    lines = safe_lines(source, start, end)
    first = next((n for n, line in enumerate(lines, start) if line.strip()), start)
    return Citation(
        path=source.path,
        start=start,
        end=end,
        text="\n".join(lines),
        within=safe_scope(source, first),
        digest=source.digest[:16],
    )


def cite_match(source: Source, first: int, last: int | None = None) -> Citation:
    """The lines that a pattern matched, with enough of what encloses them to be understood."""
    start, end = enclosing_lines(source, first, last or first)
    return cite(source, start, min(end, start + MOST_LINES - 1))


def safe_lines(source: Source, start: int = 1, end: int | None = None) -> list[str]:
    """Redacted one at a time, so that each keeps its number."""
    lines = [redact(line) for line in source.lines[start - 1 : end]]
    # One line of a key does not look like a secret on its own.
    if "PRIVATE KEY" in source.text or "PuTTY-User-Key-File" in source.text:
        lines = [_KEY_MATERIAL.sub("[redacted]", line) for line in lines]
    return [printable(_clipped(line)) for line in lines]


def safe_scope(source: Source, line: int, column: int | None = None) -> list[str]:
    return [printable(shorten(redact(name), 200)) for name in scope_of(source, line, column)]


def _clipped(line: str) -> str:
    """The hash stands for the rest of a minified line, so that a change there is still seen."""
    if len(line) <= _LINE_CHARS:
        return line
    rest = hashlib.sha256(line[_LINE_CHARS:].encode(errors="replace")).hexdigest()[:8]
    return f"{line[:_LINE_CHARS]}… [rest {rest}]"

"""Agents write the patterns, so they run in linear time."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from memwarden.enforcement import limits
from memwarden.enforcement.failures import InvalidArguments, LimitExceeded


def split_pattern(content: str) -> tuple[str, str]:
    pattern, _, path = content.rpartition("::")
    if not pattern or not path.strip():
        example = "Write it as REGEX::PATH, such as `PORT = 8080::app.py`."
        raise InvalidArguments("The evidence needs a regex and a path.", example)
    if len(pattern) > limits.REGEX_CHARS:
        raise LimitExceeded("The regex is longer than 1,000 characters.")
    return pattern, path.strip()


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}", options)
    except (re2.error, UnicodeEncodeError) as error:
        cause = (
            error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        )
        raise InvalidArguments(
            f"The regex cannot be read: {str(cause).replace('(?m)', '')}.",
            r"Escape brackets and dots, as in `\(`. RE2 has no lookaround or backreferences.",
        ) from None


def first_line(regex: Any, text: str) -> int | None:
    found = regex.search(text)
    return text.count("\n", 0, found.start()) + 1 if found else None


def matches(regex: Any, text: str) -> Iterator[tuple[int, int, int]]:
    """The first line, last line and column of each match, at most one starting on a line."""
    data = text.encode()  # re2 would encode a str again for every search
    position = line = 0
    while position <= len(data) and (found := regex.search(data, position)):
        matched = found[0].strip()
        start = found.start() + (found[0].find(matched) if matched else 0)
        line += data.count(b"\n", position, start)
        column = len(data[data.rfind(b"\n", 0, start) + 1 : start].decode(errors="ignore"))
        yield line + 1, line + 1 + matched.count(b"\n"), column
        position = data.find(b"\n", start) + 1 or len(data) + 1
        line += 1


def _literal_words(pattern: str) -> str:
    """What is left of a regex without its classes, escapes, flags and counts."""
    return re.sub(r"\\[A-Za-z]|\[(?:\\.|[^\]\\]){3,}\]|\(\?\w*[:)]|\{[\d,]+\}", " ", pattern)


def matches_anything(pattern: str) -> bool:
    return not re.search(r"\w\w", _literal_words(pattern)) or bool(
        compile_pattern(pattern).search("")
    )

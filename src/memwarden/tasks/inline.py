"""The text within one line of the task file: code spans, comments and escapes."""

import re
from collections.abc import Callable

from memwarden.text.display import printable

PROPOSED = "(proposed)"

_CODE_SPAN = r"(?<!`)(?P<ticks>`{1,8})(?!`)(?P<code>.{1,2000}?)(?<!`)(?P=ticks)(?!`)"
_CODE = re.compile(_CODE_SPAN)
_COMMENT = re.compile(rf"{_CODE_SPAN}|\\[\\<]|(?P<comment><!--.*?(?:-->|$))")
_BEFORE_TAG = re.compile(r"(?<!\\)(\\*)<(?=[!/?A-Za-z])")
_REFERENCE = re.compile(r"&#([0-9]{1,7});")
_PROPOSED = re.compile(r"\(proposed\)$", re.IGNORECASE)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def comments(line: str) -> list[re.Match[str]]:
    """HTML comments outside code spans. The last may be unclosed."""
    if "<!--" not in line:
        return []
    return [found for found in _COMMENT.finditer(line) if found["comment"]]


def split_proposed(text: str) -> tuple[str, bool]:
    bare = _PROPOSED.sub("", text)
    return bare.rstrip(), bare != text


def escape(text: str, encoding: str) -> str:
    """Markdown that reads back as `text`: it opens no tag or comment and ends in no marker."""
    text = _REFERENCE.sub(r"&#38;#\1;", text)
    text = _outside_code(text, lambda part: _BEFORE_TAG.sub(r"\1\1\\<", part))
    if _PROPOSED.search(text):
        text = text[:-1] + "&#41;"
    return text.encode(encoding, "xmlcharrefreplace").decode(encoding)


def unescape(text: str) -> str:
    if "\\<" in text:
        text = _outside_code(text, lambda part: _BEFORE_TAG.sub(_halve_backslashes, part))
    return _REFERENCE.sub(_character, text)


def as_code(command: str) -> str:
    longest = max(map(len, re.findall("`+", command)), default=0)
    ticks, pad = "`" * (longest + 1), " " if longest else ""
    return f"{ticks}{pad}{command}{pad}{ticks}"


def split_code(text: str) -> tuple[str | None, str]:
    """The code span that `text` starts with, if any, and what follows it."""
    found = _CODE.match(text)
    return (found["code"].strip(), text[found.end() :]) if found else (None, text)


def code_spans(text: str) -> list[str]:
    return [found["code"].strip() for found in _CODE.finditer(text)]


def _outside_code(text: str, change: Callable[[str], str]) -> str:
    parts, position = [], 0
    for span in _CODE.finditer(text):
        parts += [change(text[position : span.start()]), span[0]]
        position = span.end()
    return "".join(parts) + change(text[position:])


def _halve_backslashes(found: re.Match[str]) -> str:
    return "\\" * (len(found[1]) // 2) + "<"


def _character(found: re.Match[str]) -> str:
    point = int(found[1])
    return chr(point) if 32 <= point <= 0x10FFFF and not 0xD800 <= point <= 0xDFFF else found[0]

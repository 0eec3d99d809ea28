"""Markdown: its blocks, and the code spans, comments and escapes within one line."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from memwarden.text.display import printable

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_CODE_SPAN = r"(?<!`)(?P<ticks>`{1,8})(?!`)(?P<code>.{1,2000}?)(?<!`)(?P=ticks)(?!`)"
_CODE = re.compile(_CODE_SPAN)
_COMMENT = re.compile(rf"{_CODE_SPAN}|\\[\\<]|(?P<comment><!--.*?(?:-->|$))")
_BEFORE_TAG = re.compile(r"(?<!\\)(\\*)<(?=[!/?A-Za-z])")
_REFERENCE = re.compile(r"&#([0-9]{1,7});")


def blocks(text: str) -> "SyntaxTreeNode":
    """CommonMark with tables. The text within a block stays as it was written."""
    from markdown_it import MarkdownIt  # slow to load, and the task file does without
    from markdown_it.tree import SyntaxTreeNode

    return SyntaxTreeNode(MarkdownIt("commonmark").enable("table").disable("inline").parse(text))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def comments(line: str) -> list[re.Match[str]]:
    """HTML comments outside code spans. The last may be unclosed."""
    if "<!--" not in line:
        return []
    return [found for found in _COMMENT.finditer(line) if found["comment"]]


def escape(text: str, encoding: str) -> str:
    """Markdown that reads back as `text`: it opens no tag or comment."""
    text = _REFERENCE.sub(r"&#38;#\1;", text)
    text = _outside_code(text, lambda part: _BEFORE_TAG.sub(r"\1\1\\<", part))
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

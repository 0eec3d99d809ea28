"""A citation: lines of a file, kept so that they can be found again and compared.

What encloses a line is read from the syntax tree, or from indentation where there is no grammar.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NotRequired, TypedDict

from tree_sitter import Node

from memwarden.enforcement.limits import MIB
from memwarden.evidence.sources import Source
from memwarden.reading.code import language_of, parse, text_of
from memwarden.text.display import printable, shorten
from memwarden.text.secrets import redact

MOST_LINES = 60
_LINE_CHARS = 1000
_MOST_TWINS = 20
_BLOCK_LINES = 14
_BLOCK_CHARS = 600
_FUNCTION = re.compile(r"function|method|lambda|closure|constructor|func_literal|do_block")
# A list of statements starts where its first statement does, but says nothing about it.
_BODIES = ("block", "body_statement", "statement_list", "then")
_BRANCHES = ("else_clause", "else", "except_clause", "catch_clause", "rescue", "finally_clause")
_SECTION = re.compile(r"\[\[?[^\]=,]+\]\]?\s*(?:[#;].*)?")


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
    statement = _statement_lines(source, first, min(last or first, first + MOST_LINES - 1))
    matched, around = cite(source, *statement), _enclosing_lines(source, *statement)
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
    return [printable(shorten(redact(name), 200)) for name in _scope_of(source, line, column)]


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


def _statement_lines(source: Source, first: int, last: int) -> tuple[int, int]:
    """These lines, to the end of the statement or block that they open."""
    if nodes := [node for node in _ancestors(source, first) if node.type not in _BODIES]:
        end = max([first, *(end for start, end in map(_span, nodes) if start == first)])
    else:
        end = _end_of_block(source.lines, last)
    return first, max(last, min(end, first + _BLOCK_LINES - 1))


def _enclosing_lines(source: Source, first: int, last: int) -> tuple[int, int]:
    """In a function, as much around these lines as is quick to read."""
    nodes = [node for node in _ancestors(source, first) if node.type not in _BODIES]
    # Outside a function, neighbours are settings and members that have nothing to do with it.
    functions = [at for at, node in enumerate(nodes) if _FUNCTION.search(node.type)]
    for start, end in map(_span, nodes[: functions[-1] + 1] if functions else []):
        start, end = min(start, first), max(end, last)
        if end - start >= _BLOCK_LINES or _size(source.lines[start - 1 : end]) > _BLOCK_CHARS:
            break
        first, last = start, end
    return first, last


def _scope_of(source: Source, line: int, column: int | None = None) -> list[str]:
    """The definitions, conditions and keys that a line stands under, outermost first."""
    if _tree(source) is None:
        return _headings(source.lines, line)
    nodes = _ancestors(source, line, column)
    names = [_name(node, inner) for inner, node in zip(nodes, nodes[1:], strict=False)]  # noqa: RUF007
    if nodes and "comment" in nodes[0].type:
        names.insert(0, "a comment")
    return [" ".join(name.split()) for name in reversed(names) if name]


def _name(node: Node, inner: Node) -> str:
    """What `node` is called, if `inner` is part of what it holds and not of its own heading."""

    def field(*names: str) -> Node | None:
        return next(filter(None, map(node.child_by_field_name, names)), None)

    if inner == node.children[0]:
        return ""
    if node.type in _BRANCHES:
        return node.children[0].type
    if node.type == "string" and inner.type == "string_content":
        return "a string"
    if inner != field("body", "consequence", "value", "right") and inner.type not in _BODIES:
        return ""
    if condition := field("condition"):
        return f"{node.children[0].type} {text_of(condition)}"
    name = field("name", "key", "left", "pattern", "type")
    if name is not None:
        return "" if name == inner or "binary" in node.type else text_of(name)
    is_keyword = node.type.endswith("_statement") and not node.children[0].is_named
    return node.children[0].type if is_keyword else ""


@lru_cache(maxsize=16)
def _tree(source: Source) -> Node | None:
    is_json = source.path.endswith((".json", ".jsonc"))  # which is JavaScript too
    language = "javascript" if is_json else language_of(source.path)
    return parse(language, source.text) if language and len(source.text) <= MIB else None


def _ancestors(source: Source, line: int, column: int | None = None) -> list[Node]:
    """From the token at that place outwards, without the file itself."""
    if (root := _tree(source)) is None:
        return []
    text = source.lines[line - 1]
    at = len(text[: _indent(text) if column is None else column].encode(errors="replace"))
    node, found = root.descendant_for_point_range((line - 1, at), (line - 1, at + 1)), []
    while node is not None and node != root:
        found.append(node)
        node = node.parent
    return found


def _span(node: Node) -> tuple[int, int]:
    (first, _), (last, column) = node.start_point, node.end_point
    return first + 1, max(first + 1, last + bool(column))


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.strip()) for line in lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _depth(line: str) -> float:
    """YAML lets a list's items stand level with their key."""
    return _indent(line) + 0.5 * line.lstrip().startswith("- ")


def _end_of_block(lines: Sequence[str], line: int) -> int:
    end, is_section = line, _SECTION.fullmatch(lines[line - 1])
    for number, text in enumerate(lines[line : line + _BLOCK_LINES], line + 1):
        if _SECTION.fullmatch(text):
            break
        if text.strip():
            if not is_section and _depth(text) <= _depth(lines[line - 1]):
                break
            end = number
    return end


def _headings(lines: Sequence[str], line: int) -> list[str]:
    def outwards() -> Iterator[str]:
        depth = _depth(lines[line - 1])
        for text in reversed(lines[: line - 1]):
            if _SECTION.fullmatch(text):
                yield text.partition("]")[0].lstrip("[")
                return
            if _depth(text) < depth and re.match(r"\s*[^\s#/*{})\]]", text):
                depth = _depth(text)
                yield " ".join(text.split(" #")[0].split()).rstrip(":={[( ")

    return [] if _SECTION.fullmatch(lines[line - 1]) else list(outwards())[::-1]

"""What encloses a line: by the syntax tree where there is a grammar, by indentation otherwise."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from tree_sitter import Node

from memwarden.enforcement.limits import MIB
from memwarden.evidence.files.sources import Source
from memwarden.reading.code import language_of, parse, text_of

_BLOCK_LINES = 14
_BLOCK_CHARS = 600
_FUNCTION = re.compile(r"function|method|lambda|closure|constructor|func_literal|do_block")
# A list of statements starts where its first statement does, but says nothing about it.
_BODIES = ("block", "body_statement", "statement_list", "then")
_BRANCHES = ("else_clause", "else", "except_clause", "catch_clause", "rescue", "finally_clause")
_SECTION = re.compile(r"\[\[?[^\]=,]+\]\]?\s*(?:[#;].*)?")


def statement_lines(source: Source, first: int, last: int) -> tuple[int, int]:
    """These lines, to the end of the statement or block that they open."""
    if nodes := [node for node in _ancestors(source, first) if node.type not in _BODIES]:
        end = max([first, *(end for start, end in map(_span, nodes) if start == first)])
    else:
        end = _end_of_block(source.lines, last)
    return first, max(last, min(end, first + _BLOCK_LINES - 1))


def enclosing_lines(source: Source, first: int, last: int) -> tuple[int, int]:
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


def scope_of(source: Source, line: int, column: int | None = None) -> list[str]:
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

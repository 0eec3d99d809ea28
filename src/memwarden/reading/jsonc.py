"""Read and edit JSON as settings files are written: with comments and trailing commas.

An edit is a splice that moves no byte that it does not need. Text arrives with "\\n" line ends.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tree_sitter import Node

from memwarden.reading.code import deadline, parse_before

Keys = Sequence[str | int]

_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_REST_OF_LINE = re.compile(r"(?:[ \t]+|//[^\n]*|/\*.*?\*/)*+(?=\n)|", re.DOTALL)
_TRAILING_COMMA = re.compile(r"[^\s,\[{]\s*+(,)(?=\s*+[}\]])")
_NO_PUNCTUATION = bytes.maketrans(b"{}[]:,", b"      ")


@dataclass(frozen=True)
class Member:
    """An entry of an object or a list, or the root. Places count characters."""

    key: str | int
    start: int
    node: Node
    """Its value."""


def loads(text: str, number: Callable[[str], Any] | None = None) -> Any:
    """Raises ValueError, naming the line. Plain JSON, as most is, needs no grammar."""
    try:
        return json.loads(text, parse_float=number, parse_int=number)
    except json.JSONDecodeError:
        return json.loads(as_plain_json(text), parse_float=number, parse_int=number)


def as_plain_json(text: str) -> str:
    """With blanks for comments and trailing commas, so that every place stays where it is."""
    plain, shape = list(text), list(text)
    # The grammar knows no trailing comma. Without punctuation it sees a row of values and comments.
    for node in _tree(_narrow(text).translate(_NO_PUNCTUATION)).children:
        span = slice(node.start_byte, node.end_byte)
        if node.type == "comment":
            plain[span] = shape[span] = re.sub(".", " ", text[span])
        elif node.type == "string":
            shape[span] = '"' * len(text[span])
    for comma in _TRAILING_COMMA.finditer("".join(shape)):
        plain[comma.start(1)] = " "
    return "".join(plain)


def root_of(text: str) -> Member:
    """Of text that `loads` accepts."""
    tree = _tree(_narrow(as_plain_json(text)))
    if tree.has_error:
        raise ValueError("it holds a value that is not JSON, such as NaN")
    return Member("", tree.children[0].start_byte, tree.children[0])


def members_of(node: Node, text: str) -> list[Member]:
    if node.type == "array":
        return [Member(at, item.start_byte, item) for at, item in enumerate(node.named_children)]
    pairs = (pair.named_children for pair in node.named_children if pair.type == "pair")
    return [
        Member(json.loads(text[key.start_byte : key.end_byte]), key.start_byte, value)
        for key, value in pairs
    ]


def read(text: str) -> dict[str, Any]:
    """A settings file, which may be empty. Raises ValueError, naming the line."""
    try:
        value = loads(_with_root(text))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(value, dict):
        raise json.JSONDecodeError("Expecting an object, `{...}`", text, root_of(text).start)
    return value


def put(text: str, keys: Keys, value: object) -> str:
    """Sets a value, creating the objects above it. An index past a list's end appends."""
    read(text := _with_root(text))
    node = root_of(text).node
    first = members_of(node, text)[:1]
    unit = (_own_indent(text, first[0].start) if first else None) or "  "
    for depth, key in enumerate(keys):
        member = _by_key(node, text).get(key)
        if member is None:
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _insert(text, node, key, value, unit)
        node = member.node
    start, end = node.byte_range
    return text[:start] + _render(value, _indent(text, start), unit) + text[end:]


def drop(text: str, keys: Keys) -> str:
    """Removes a value that exists, undoing what `put` did to its neighbours."""
    read(text := _with_root(text))
    parent = root_of(text).node
    for key in keys[:-1]:
        parent = _by_key(parent, text)[key].node
    members, member = members_of(parent, text), _by_key(parent, text)[keys[-1]]
    start, end, comma = member.start, member.node.end_byte, _comma_after(member, text)
    earlier = _comma_after(members[-2], text) if comma is None and members[1:] else None
    if comma is not None:
        text = text[:comma] + text[comma + 1 :]
    lead = _own_indent(text, start)
    # A line break may be what ends the comment before it, so it goes only if another follows.
    if lead is not None and text[end:].lstrip(" \t").startswith("\n"):
        start -= len(lead) + 1
    elif lead is None:
        start = len(text[:start].rstrip(" "))
    text = text[:start] + text[end:]
    opening, rest = text[: parent.start_byte + 1], text[parent.start_byte + 1 :].lstrip()
    if rest.startswith(("}", "]")):
        return opening + rest
    return text if earlier is None else text[:earlier] + text[earlier + 1 :]


def _tree(source: bytes) -> Node:
    return parse_before(deadline(), "json", source)


def _narrow(text: str) -> bytes:
    """One byte a character, so that the tree's places are the text's. The grammar lacks `1e+3`."""
    return text.encode("ascii", "replace").replace(b"+", b"-")


def _by_key(node: Node, text: str) -> dict[str | int, Member]:
    """Of two equal keys the last counts, as it does for the clients."""
    return {member.key: member for member in members_of(node, text)}


def _comma_after(member: Member, text: str) -> int | None:
    at = _end_of(_GAP, text, member.node.end_byte)
    return at if text.startswith(",", at) else None


def _insert(text: str, parent: Node, key: str | int, value: object, unit: str) -> str:
    label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    if not (members := members_of(parent, text)):
        outer = _indent(text, parent.start_byte)
        close = parent.end_byte - 1
        entry = label + _render(value, outer + unit, unit)
        return f"{text[:close].rstrip()}\n{outer}{unit}{entry}\n{outer}{text[close:]}"
    last = members[-1]
    comma = _comma_after(last, text)
    anchor = last.node.end_byte if comma is None else comma + 1
    before, after = (",", "") if comma is None else ("", ",")
    indent = _own_indent(text, last.start)
    if indent is None:
        return f"{text[:anchor]}{before} {label}{json.dumps(value)}{after}{text[anchor:]}"
    at = _end_of(_REST_OF_LINE, text, anchor)
    entry = f"\n{indent}{label}{_render(value, indent, unit)}{after}"
    return text[:anchor] + before + text[anchor:at] + entry + text[at:]


def _render(value: object, indent: str, unit: str) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return json.dumps(value)
    if not value or not isinstance(value, dict | list):
        return json.dumps(value)
    inner = indent + unit
    if isinstance(value, dict):
        lines = [f"{inner}{json.dumps(k)}: {_render(v, inner, unit)}" for k, v in value.items()]
    else:
        lines = [inner + _render(item, inner, unit) for item in value]
    opener, closer = ("{", "}") if isinstance(value, dict) else ("[", "]")
    return f"{opener}\n" + ",\n".join(lines) + f"\n{indent}{closer}"


def _line_before(text: str, position: int) -> str:
    return text[text.rfind("\n", 0, position) + 1 : position]


def _indent(text: str, position: int) -> str:
    line = _line_before(text, position)
    return line[: len(line) - len(line.lstrip(" \t"))]


def _own_indent(text: str, position: int) -> str | None:
    """The indentation, if nothing else stands before `position` on its line."""
    line = _line_before(text, position)
    return None if line.strip() else line


def _with_root(text: str) -> str:
    if _end_of(_GAP, text, 0) < len(text):
        return text
    return text + ("{}\n" if not text or text.endswith("\n") else "\n{}\n")


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position

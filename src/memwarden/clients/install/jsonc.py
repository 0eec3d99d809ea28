"""Edit JSON with comments and trailing commas, moving no byte that the edit does not need.

Libraries that parse this dialect write it back in their own layout, so edits here are splices.
Text arrives with "\\n" line ends.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

Keys = Sequence[str | int]

_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_REST_OF_LINE = re.compile(r"(?:[ \t]+|//[^\n]*|/\*.*?\*/)*+(?=\n)|", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}
_SCALARS = json.JSONDecoder()


@dataclass
class _Node:
    start: int
    end: int
    value: Any
    members: list["_Member"] = field(default_factory=list)

    def member(self, key: str | int) -> "_Member | None":
        """Of two equal keys the last counts, as it does for the clients."""
        return next((m for m in reversed(self.members) if m.key == key), None)


@dataclass
class _Member:
    key: str | int
    start: int
    node: _Node
    comma: int | None


def read(text: str) -> dict[str, Any]:
    """Raises ValueError, naming the line."""
    value: dict[str, Any] = _parse(_with_root(text)).value
    return value


def put(text: str, keys: Keys, value: object) -> str:
    """Sets a value, creating the objects above it. An index past a list's end appends."""
    text = _with_root(text)
    node = root = _parse(text)
    unit = (_own_indent(text, root.members[0].start) if root.members else None) or "  "
    for depth, key in enumerate(keys):
        member = node.member(key)
        if member is None:
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _insert(text, node, key, value, unit)
        node = member.node
    return text[: node.start] + _render(value, _indent(text, node.start), unit) + text[node.end :]


def drop(text: str, keys: Keys) -> str:
    """Removes a value that exists, undoing what `put` did to its neighbours."""
    parent = _parse(text)
    for key in keys[:-1]:
        parent = _existing(parent, key).node
    member = _existing(parent, keys[-1])
    start, end = member.start, member.node.end
    if member.comma is not None:
        text = text[: member.comma] + text[member.comma + 1 :]
    lead = _own_indent(text, start)
    # A line break may be what ends the comment before it, so it goes only if another follows.
    if lead is not None and text[end:].lstrip(" \t").startswith("\n"):
        start -= len(lead) + 1
    elif lead is None:
        start = len(text[:start].rstrip(" "))
    text = text[:start] + text[end:]
    if len(parent.members) == 1:
        close = _skip(text, parent.start + 1)
        if not text[parent.start + 1 : close].strip():
            return text[: parent.start + 1] + text[close:]
    elif member.comma is None and (comma := parent.members[-2].comma) is not None:
        return text[:comma] + text[comma + 1 :]
    return text


def _existing(node: _Node, key: str | int) -> _Member:
    if (member := node.member(key)) is None:
        raise KeyError(key)
    return member


def _insert(text: str, parent: _Node, key: str | int, value: object, unit: str) -> str:
    label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    if not parent.members:
        outer = _indent(text, parent.start)
        close = parent.end - 1
        entry = label + _render(value, outer + unit, unit)
        return f"{text[:close].rstrip()}\n{outer}{unit}{entry}\n{outer}{text[close:]}"
    last = parent.members[-1]
    anchor = last.node.end if last.comma is None else last.comma + 1
    before, after = (",", "") if last.comma is None else ("", ",")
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
    opener = "{" if isinstance(value, dict) else "["
    return f"{opener}\n" + ",\n".join(lines) + f"\n{indent}{_CLOSERS[opener]}"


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
    if _skip(text, 0) < len(text):
        return text
    return text + ("{}\n" if not text or text.endswith("\n") else "\n{}\n")


def _parse(text: str) -> _Node:
    start = _skip(text, 0)
    if not text.startswith("{", start):
        _fail("Expecting an object, `{...}`", text, start)
    try:
        root = _value(text, start)
    except RecursionError:
        _fail("Nested too deeply", text, start)
    if (end := _skip(text, root.end)) < len(text):
        _fail("Extra text after the closing brace", text, end)
    return root


def _value(text: str, start: int) -> _Node:
    closer = _CLOSERS.get(text[start : start + 1])
    if closer is None:
        value, end = _SCALARS.raw_decode(text, start)
        return _Node(start, end, value)
    members: list[_Member] = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        if members and members[-1].comma is None:
            _fail(f"Expecting `,` or `{closer}`", text, at)
        key, value_at = _key(text, at) if closer == "}" else (len(members), at)
        node = _value(text, value_at)
        after = _skip(text, node.end)
        comma = after if text.startswith(",", after) else None
        members.append(_Member(key, at, node, comma))
        at = after if comma is None else _skip(text, comma + 1)
    values = [member.node.value for member in members]
    keyed = {member.key: member.node.value for member in members}
    return _Node(start, at + 1, keyed if closer == "}" else values, members)


def _key(text: str, start: int) -> tuple[str | int, int]:
    if not text.startswith('"', start):
        _fail("Expecting a name in double quotes", text, start)
    key, end = _SCALARS.raw_decode(text, start)
    colon = _skip(text, end)
    if not text.startswith(":", colon):
        _fail("Expecting `:`", text, colon)
    return key, _skip(text, colon + 1)


def _skip(text: str, position: int) -> int:
    return _end_of(_GAP, text, position)


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _fail(cause: str, text: str, position: int) -> NoReturn:
    raise json.JSONDecodeError(cause, text, position)

"""`value_equals`: one key of a configuration file has exactly one value."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from memwarden.enforcement import Blocked, Code
from memwarden.evidence.files import formats
from memwarden.evidence.files.kinds import is_prose
from memwarden.evidence.files.outline import Outline
from memwarden.evidence.files.search import mark_if_uncommitted
from memwarden.evidence.files.sources import Source, Sources, Unproven
from memwarden.evidence.findings import Hits, Sighting

Trail = list[tuple[Any, str | int]]
"""Each container on the way to a value, with the key or index that was taken."""

_SHOWN_ITEMS = 40
_KEY_PARTS = 32


def value_equals(sources: Sources, content: str) -> Hits:
    parts = [part.strip() for part in content.split("::", 2)]
    if len(parts) < 3 or not parts[1]:
        example = "Write it as PATH::dotted.key::VALUE, such as `app.toml::server.port::8080`."
        raise Blocked(Code.INVALID_ARGUMENTS, "The evidence needs a path, key and value.", example)
    source = sources.read(sources.locate(parts[0]))
    key = ("value", source.path, source.digest, sources.git_state, *parts[1:])
    return sources.cache.get(key, partial(_compare, sources, source, *parts[1:]), len(source.text))


def _compare(sources: Sources, source: Source, key: str, expected: str) -> Hits:
    parts = re.sub(r"\[(\d+)\]", r".\1", key).replace("\\.", ".").replace('"', "").split(".")
    if len(parts) > _KEY_PARTS:
        raise Blocked(Code.LIMIT_EXCEEDED, f"The key has more than {_KEY_PARTS} parts.")
    documents = _documents(sources, source)
    trails = [t for d in documents for t in islice(_trails(d, parts[not parts[0] :]), 1)]
    if not trails:
        raise Unproven(Code.EVIDENCE_FAILED, f"{source.path} has no key {key}.")
    equal = [trail for trail in trails if _is_spelled(_value(trail), expected)]
    sightings = [_sighting(sources, source, key, trail) for trail in equal or trails[:1]]
    if not equal:
        raise Unproven(Code.EVIDENCE_FAILED, f"{key} is not {expected}: {sightings[0].observed}")
    if is_prose(source.path):
        sources.inadmissible(f"{source.path} is prose, not configuration.")
    return Hits(sightings[0].observed, tuple(sightings))


def _documents(sources: Sources, source: Source) -> list[Any]:
    parse = partial(formats.parse, source.path, source.text)
    try:
        return sources.cache.get(("parsed", source.path, source.digest), parse, len(source.text))
    except ValueError as error:
        raise Unproven(Code.EVIDENCE_FAILED, f"{source.path} cannot be read: {error}.") from None


def _trails(
    node: Any, parts: list[str], tried: set[tuple[int, int]] | None = None
) -> Iterator[Trail]:
    """A key may hold dots itself, so each way to group the parts is tried, once."""
    tried = set() if tried is None else tried
    if not parts or (id(node), len(parts)) in tried:
        yield from [] if parts else [[]]
        return
    tried.add((id(node), len(parts)))
    steps: list[tuple[str | int, int]] = []
    if isinstance(node, dict):
        keys = ((".".join(parts[:used]), used) for used in range(1, len(parts) + 1))
        steps += [(key, used) for key, used in keys if key in node]
    elif isinstance(node, list) and re.fullmatch(r"[0-9]{1,9}", parts[0]):
        steps += [(int(parts[0]), 1)] * (int(parts[0]) < len(node))
    for step, used in steps:
        yield from ([(node, step), *rest] for rest in _trails(node[step], parts[used:], tried))


def _value(trail: Trail) -> Any:
    container, step = trail[-1]
    return container[step]


def _is_spelled(value: Any, expected: str) -> bool:
    if isinstance(value, dict | list):
        try:
            return _is_same(value, formats.parse("expected.json", expected)[0])
        except ValueError:
            return False
    if isinstance(value, bool) or value is None:
        return expected.lower() == _scalar(value)
    return expected in (_scalar(value), f'"{value}"', f"'{value}'")


def _is_same(value: Any, expected: Any) -> bool:
    if isinstance(expected, list):
        is_as_long = isinstance(value, list) and len(value) == len(expected)
        return is_as_long and all(map(_is_same, value, expected))
    if isinstance(expected, dict):
        has_keys = isinstance(value, dict) and value.keys() == expected.keys()
        return has_keys and all(_is_same(value[key], expected[key]) for key in expected)
    return not isinstance(value, dict | list) and _scalar(value) == _scalar(expected)


def _scalar(value: Any) -> str:
    return json.dumps(value) if isinstance(value, bool) or value is None else str(value)


def _show(value: Any, depth: int = 2) -> str:
    if not isinstance(value, dict | list):
        return " ".join(_scalar(value).split())
    if depth == 0:
        return "…"
    if isinstance(value, list):
        return f"[{', '.join(_show(item, depth - 1) for item in value[:_SHOWN_ITEMS])}]"
    pairs = islice(value.items(), _SHOWN_ITEMS)
    return "{" + ", ".join(f"{key}: {_show(item, depth - 1)}" for key, item in pairs) + "}"


def _sighting(sources: Sources, source: Source, key: str, trail: Trail) -> Sighting:
    """Redraws the way to the value as an outline, so that it is judged like any other line."""
    lines: list[str] = []
    for depth, (container, step) in enumerate(trail):
        entries = container.items() if isinstance(container, dict) else enumerate(container)
        for other, value in islice(entries, _SHOWN_ITEMS):
            lines += _entry(depth, other, value) if other != step else []
        is_last = depth == len(trail) - 1
        lines.append(_line(depth, step, _show(container[step]) if is_last else ""))
    drawn = Outline("value", "\n".join(lines)).sighting(len(lines) - 1, len(lines) - 1)
    line = _line_in_file(source, trail)
    observed = source.quote(line, f"{key} = {_show(_value(trail))}")
    observed += mark_if_uncommitted(sources, source, line)
    return replace(drawn, path=source.path, line=line, observed=observed, file_text=source.text)


def _entry(depth: int, key: str | int, value: Any) -> list[str]:
    if not isinstance(value, dict):
        return [_line(depth, key, _show(value, 1))]
    children = islice(value.items(), _SHOWN_ITEMS)
    return [_line(depth, key, ""), *(_line(depth + 1, k, _show(v, 0)) for k, v in children)]


def _line(depth: int, key: str | int, value: str) -> str:
    start = ("- " if value else "item:") if isinstance(key, int) else f"{'_'.join(key.split())}: "
    return f"{'  ' * depth}{start}{value}"


def _line_in_file(source: Source, trail: Trail) -> int:
    """Parsers keep no positions: follow the keys through the text, then look for the value."""
    code, position = source.outline.code, 0
    for key in (step for _, step in trail if isinstance(step, str)):
        shape = rf"(?<![\w-]){re.escape(key)}[\"']?[ \t]*[:=.\]]"
        if found := re.compile(shape).search(code, position):
            position = found.end() - 1
    if any(isinstance(step, int) for _, step in trail):
        position = max(position, code.find(_show(_value(trail)), position))
    return code.count("\n", 0, position) + 1

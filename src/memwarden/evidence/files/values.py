"""`value_equals`: one key of a configuration file, or one constant, has exactly one value."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from memwarden.enforcement import evidence as rules
from memwarden.enforcement.failures import InvalidArguments, LimitExceeded
from memwarden.enforcement.prover.seen import Kind
from memwarden.evidence.files.kinds import is_prose
from memwarden.evidence.files.lines import Passage, configuration_of, passage, settings_of
from memwarden.evidence.files.sources import Source, Sources
from memwarden.reading import config
from memwarden.reading.code import language_of

Trail = list[tuple[Any, str | int]]
"""Each container on the way to a value, with the key or index that was taken."""
Entry = tuple[tuple[str, ...], Any, tuple[int, int]]
"""The keys, the value, and the first and last line."""

_SHOWN_ITEMS = 40
_KEY_PARTS = 32


def value_equals(sources: Sources, content: str) -> Passage:
    parts = [part.strip() for part in content.split("::", 2)]
    if len(parts) < 3 or not parts[1]:
        example = "Write it as PATH::dotted.key::VALUE, such as `app.toml::server.port::8080`."
        raise InvalidArguments("The evidence needs a path, key and value.", example)
    source = sources.read(sources.locate(parts[0]))
    key, expected = parts[1:]
    steps = re.sub(r"\[(\d+)\]", r".\1", key).replace("\\.", ".").replace('"', "").split(".")
    if len(steps) > _KEY_PARTS:
        raise LimitExceeded(f"The key has more than {_KEY_PARTS} parts.")
    found = _constants(sources, source, key) or _entries(sources, source, steps[not steps[0] :])
    sources.require(rules.key_found(source.path, key, is_there=bool(found)))
    equal = [entry for entry in found if _is_written_as(entry[1], expected)]
    keys, value, (start, end) = (equal or found)[0]
    observed = sources.observe(source, start, f"{key} = {_show(value)}")
    sources.require(
        rules.value_found(
            source.path,
            key,
            expected,
            observed,
            is_equal=bool(equal),
            is_prose=is_prose(source.path),
        )
    )
    named = [one for one in _settings_of(sources, source) if (one.keys, one.start) == (keys, start)]
    return _passage(sources, source, [(start, end)], named, observed)


def _constants(sources: Sources, source: Source, key: str) -> list[Entry]:
    settings = _settings_of(sources, source) if language_of(source.path) else ()
    return [
        (
            one.keys,
            one.value == "true" if one.kind is Kind.SWITCH else one.value,
            (one.start, one.end),
        )
        for one in [one for one in settings if one.name == key][-1:]
        if one.value is not None
    ]


def _entries(sources: Sources, source: Source, steps: list[str]) -> list[Entry]:
    """One for each document that has the key."""
    try:
        configuration = _configuration_of(sources, source)
    except ValueError as error:
        raise rules.Unproven(rules.unreadable(source.path, str(error))) from None
    found = []
    for at, document in enumerate(configuration.documents):
        for trail in islice(_trails(document, steps), 1):
            if keys := tuple(str(step) for _, step in trail):
                found.append((keys, _value(trail), configuration.lines_of(at, keys)))
    return found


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


def _is_written_as(value: Any, expected: str) -> bool:
    if isinstance(value, dict | list):
        try:
            return _is_same(value, config.parse("expected.json", expected)[0])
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

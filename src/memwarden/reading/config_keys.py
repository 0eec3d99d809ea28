"""The settings of a configuration file, each with its lines, which the parsers do not keep."""

import io
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from memwarden.enforcement.prover.seen import Kind, Setting
from memwarden.reading import config, jsonc
from memwarden.reading.toml import read_toml

Keys = tuple[str, ...]
Place = tuple[Keys, int, int]

_MOST_SETTINGS = 50_000
_DEEPEST = 32
_REREADINGS = 20
_MAY_END_A_VALUE = re.compile(r"""[\]}"'][ \t]*+(?:#|$)""")


@dataclass(frozen=True)
class Configuration:
    format: str
    documents: list[Any]
    places: list[dict[Keys, tuple[int, int]]]
    """For each document, the first and last line of its keys."""
    settings: tuple[Setting, ...]
    """Empty if there are too many to tell that one of them has no rival."""

    def lines_of(self, document: int, keys: Keys) -> tuple[int, int]:
        return _lines_of(self.places[document], keys)


def read_configuration(path: str, text: str) -> Configuration:
    """Raises ValueError, naming the cause."""
    name, documents = config.read(path, text)
    found = _yaml_places(text) if name == "yaml" else [list(_PLACES[name](text))]
    places = [{keys: (start, end) for keys, start, end in each} for each in found]
    settings: list[Setting] = []
    for document, written, lines in zip(documents, found, places, strict=True):
        counts = Counter(keys for keys, *_ in written)
        leaves = list(islice(_leaves(document, ()), _MOST_SETTINGS + 1))
        if len(leaves) + len(settings) > _MOST_SETTINGS:
            return Configuration(name, documents, places, ())
        for keys, value in leaves:
            is_repeated = any(counts[keys[: at + 1]] > 1 for at in range(len(keys)))
            literal, kind = (None, Kind.TEXT) if is_repeated else _literal(value)
            settings.append(Setting(keys, literal, kind, *_lines_of(lines, keys)))
    return Configuration(name, documents, places, tuple(s for s in settings if s.keys))


def _lines_of(places: dict[Keys, tuple[int, int]], keys: Keys) -> tuple[int, int]:
    """A key that is merged in, or written inline, has the lines of the nearest one around it."""
    outwards = (keys[:depth] for depth in range(len(keys), 0, -1))
    return next((places[outer] for outer in outwards if outer in places), (1, 1))


def _leaves(node: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    if not isinstance(node, dict | list) or not node or len(keys) >= _DEEPEST:
        yield keys, node
        return
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield from _leaves(value, (*keys, str(key)))


def _literal(value: Any) -> tuple[str | None, Kind]:
    if isinstance(value, bool):
        return str(value).lower(), Kind.SWITCH
    if isinstance(value, int):
        return str(value), Kind.NUMBER
    if not isinstance(value, str) or isinstance(value, config.Tagged):
        return None, Kind.TEXT
    if isinstance(value, config.Bare):
        return str(value), Kind.NUMBER if re.fullmatch(r"-?[1-9]\d*", value) else Kind.UNTYPED
    return value, Kind.TEXT


def _toml_places(text: str) -> Iterator[Place]:
    """The library reads one statement at a time: lines are added until it accepts them."""
    lines, start = text.split("\n"), 0
    table: Keys = ()
    arrays: Counter[Keys] = Counter()
    budget = _REREADINGS * len(lines)
    for end, line in enumerate(lines):
        if end > start and not _MAY_END_A_VALUE.search(line):
            continue
        if (budget := budget - (end + 1 - start)) < 0:
            return
        try:
            node: Any = read_toml("\n".join(lines[start : end + 1]))
        except ValueError:
            continue
        if lines[start].lstrip().startswith("["):
            table = ()
            while isinstance(node, dict) and node:
                ((key, node),) = node.items()
                table += (key,)
                arrays[table] += isinstance(node, list)
                table += (str(arrays[table] - 1),) if arrays[table] else ()
            yield table, start + 1, end + 1
        elif node:
            keys = table
            while isinstance(node, dict) and len(node) == 1:
                ((key, node),) = node.items()
                keys += (key,)
            yield keys, start + 1, end + 1
        start = end + 1


def _json_places(text: str) -> Iterator[Place]:
    breaks = [found.start() for found in re.finditer("\n", text)]

    def below(member: jsonc.Member, keys: Keys) -> Iterator[Place]:
        for inner in jsonc.members_of(member.node, text) if len(keys) < _DEEPEST else ():
            yield from below(inner, (*keys, str(inner.key)))
        yield keys, bisect(breaks, member.start) + 1, bisect(breaks, member.node.end_byte - 1) + 1

    return below(jsonc.root_of(text), ())


def _yaml_places(text: str) -> list[list[Place]]:
    import yaml

    def below(node: Any, keys: Keys, seen: set[int]) -> Iterator[Place]:
        if node.id == "scalar" or id(node) in seen or len(keys) >= _DEEPEST:
            return
        seen.add(id(node))
        for at, entry in enumerate(node.value):
            key, value = entry if node.id == "mapping" else (entry, entry)
            inner = (*keys, str(key.value if node.id == "mapping" and key.id == "scalar" else at))
            start, mark = key.start_mark.line + 1, value.end_mark
            is_inline = value.id == "scalar" and mark.column > 0
            yield inner, start, max(start, mark.line + is_inline)
            yield from below(value, inner, seen)

    return [list(below(root, (), set())) for root in yaml.compose_all(text, yaml.SafeLoader)]


def _ini_places(text: str) -> Iterator[Place]:
    section: Keys = ()
    for number, line in enumerate(text.split("\n"), 1):
        if header := re.match(r"\s*\[(.+)\]", line):
            section = (header[1],)
        elif key := re.match(r"\s*(?:export )?([^\s#;=:][^=:]*)[=:]", line):
            yield (*section, key[1].rstrip()), number, number


def _env_places(text: str) -> Iterator[Place]:
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(text)):
        if binding.key:
            written = binding.original.string
            start = binding.original.line + written[: -len(written.lstrip())].count("\n")
            yield (binding.key,), start, start + written.strip().count("\n")


_PLACES = {
    "toml": _toml_places,
    "json": _json_places,
    "ini": _ini_places,
    "properties": _ini_places,
    "env": _env_places,
}

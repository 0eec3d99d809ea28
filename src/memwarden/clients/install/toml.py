"""Edit TOML and keep its comments and layout. The functions match those of `jsonc`."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

Keys = Sequence[str | int]


def read(text: str) -> dict[str, Any]:
    """Raises ValueError, naming the line."""
    return tomllib.loads(text)


def put(text: str, keys: Keys, value: object) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    *above, last = keys
    while above and above[0] in table:
        table = table[above.pop(0)]
    for key in reversed(above):
        last, value = key, {last: value}
    if isinstance(table, InlineTable) and isinstance(value, dict):
        inline = tomlkit.inline_table()
        inline.update(value)
        value = inline
    table[last] = value
    return _valid(document)


def drop(text: str, keys: Keys) -> str:
    # tomlkit would take the comments above the next table away with this one.
    header = re.escape(".".join(map(str, keys)))
    section = rf"(?m)(?:^\n)?^\[{header}\]\n(?:\w+ = .*(?:\n|\Z))*"
    document = tomlkit.parse(text)
    table: Any = document
    for key in keys[:-1]:
        table = table[key]
    del table[keys[-1]]
    edited, spliced = _valid(document), re.sub(section, "", text)
    with suppress(ValueError):
        if _filled(read(spliced)) == _filled(read(edited)):
            return spliced
    return edited


def _filled(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value != {}}


def _valid(document: tomlkit.TOMLDocument) -> str:
    text = document.as_string()
    read(text)
    return text

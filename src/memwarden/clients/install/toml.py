"""Edit TOML and keep its comments and layout. The functions match those of `jsonc`.

tomlkit can move a key into another table, or take the next table's comments away with a table.
So a plain splice is tried first, and no result is used until it reads back as intended.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from memwarden.text.toml import read_toml

Keys = Sequence[str | int]


def read(text: str) -> dict[str, Any]:
    """Raises ValueError, naming the line."""
    return read_toml(text)


def put(text: str, keys: Keys, value: object) -> str:
    intended, document, addition = read(text), tomlkit.parse(text), tomlkit.document()
    for settings in (intended, document, addition):
        _assign(settings, keys, value)
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return _first_that_means(intended, text + gap + addition.as_string(), document.as_string())


def drop(text: str, keys: Keys) -> str:
    intended, document = read(text), tomlkit.parse(text)
    table: Any
    for table in (intended, document):
        for key in keys[:-1]:
            table = table[key]
        del table[keys[-1]]
    header = re.escape(".".join(map(str, keys)))
    spliced = re.sub(rf"(?m)(?:^\n)?^\[{header}\]\n(?:\w+ = .*(?:\n|\Z))*", "", text)
    return _first_that_means(intended, spliced, document.as_string())


def _assign(table: Any, keys: Keys, value: object) -> None:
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


def _first_that_means(intended: dict[str, Any], *candidates: str) -> str:
    for text in candidates:
        with suppress(ValueError):
            if _filled(read(text)) == _filled(intended):
                return text
    raise ValueError("its layout cannot be edited safely; edit it by hand")


def _filled(settings: dict[str, Any]) -> dict[str, Any]:
    """A table that is only implied by its children goes with the last of them."""
    return {key: value for key, value in settings.items() if value != {}}

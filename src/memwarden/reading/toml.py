"""Read TOML that anyone may have written, and edit it with its comments and layout kept."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from memwarden.reading.encoding import NOT_TEXT, decode

Keys = Sequence[str | int]

_PLACE = re.compile(r"at line (\d+), column (\d+)")
_KEY_PARTS = 100
# The library's time and memory grow with the square of a key's parts.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_KEY_PARTS}}}"""
)


def read_toml(text: str, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    """Raises ValueError, naming the cause."""
    if _LONG_KEY.search(text):
        raise ValueError(f"a dotted key has more than {_KEY_PARTS} parts")
    try:
        return tomllib.loads(text, parse_float=parse_float)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        place = _PLACE.search(str(error))
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
        if found.isascii():
            raise
        # A no-break space or a curly quote, as text that is pasted often has.
        name = unicodedata.name(found, ascii(found)).lower()
        raise ValueError(f"{error}: the character there is a {name}") from None


def read_saved_toml(raw: bytes) -> dict[str, Any]:
    """In any encoding, and with any line endings."""
    decoded = decode(raw)
    if "\0" in decoded.text:
        raise ValueError(NOT_TEXT)
    return read_toml(decoded.text.replace(decoded.newline, "\n"))


def write_toml(settings: dict[str, Any]) -> str:
    import tomlkit

    return tomlkit.dumps(settings)


read = read_toml  # `read`, `put` and `drop` match those of `jsonc`


def put(text: str, keys: Keys, value: object) -> str:
    """tomlkit can move a key into another table, or take the next table's comments away with one.
    So here and in `drop` a plain splice is tried first, and must read back as intended."""
    import tomlkit  # only editing needs it: it is slow to load, and to read with

    intended, document, addition = read(text), tomlkit.parse(text), tomlkit.document()
    for settings in (intended, document, addition):
        _assign(settings, keys, value)
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return _first_that_means(intended, text + gap + addition.as_string(), document.as_string())


def drop(text: str, keys: Keys) -> str:
    import tomlkit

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
    import tomlkit.items

    *above, last = keys
    while above and above[0] in table:
        table = table[above.pop(0)]
    for key in reversed(above):
        last, value = key, {last: value}
    if isinstance(table, tomlkit.items.InlineTable) and isinstance(value, dict):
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

"""Read TOML that anyone may have written."""

import re
import tomllib
import unicodedata
from collections.abc import Callable
from typing import Any

from memwarden.reading.encoding import decode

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
    return read_toml(decoded.text.replace(decoded.newline, "\n"))

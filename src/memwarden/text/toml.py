"""Read TOML that anyone may have written."""

import re
import tomllib
from collections.abc import Callable
from typing import Any

_KEY_PARTS = 100
# The library's time and memory grow with the square of a key's parts.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_KEY_PARTS}}}"""
)


def read_toml(text: str, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    """Raises ValueError, naming the cause."""
    if _LONG_KEY.search(text):
        raise ValueError(f"a dotted key has more than {_KEY_PARTS} parts")
    return tomllib.loads(text, parse_float=parse_float)

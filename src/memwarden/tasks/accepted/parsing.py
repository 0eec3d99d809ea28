"""Choose how a file is split into units."""

import configparser
import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from memwarden.tasks.accepted.python_units import python_units
from memwarden.tasks.accepted.roles import TEST_FOLDER, Language, Role, language_of, role_of
from memwarden.tasks.accepted.token_units import Source, go_units, javascript_units, rust_units
from memwarden.tasks.accepted.tokens import meaning, tokenize
from memwarden.tasks.accepted.units import WHOLE_FILE, Kind, Unit, Units, by_key, digest
from memwarden.text.toml import read_toml

_LONGEST_PARSED = 1 << 20


def _ini(text: str) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {
        name: {key: value.split() for key, value in section.items()}
        for name, section in parser.items()
    }


def _npmrc(text: str) -> Any:
    return _ini(f"[npm]\n{text}")["npm"]


_DATA_FORMATS: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".toml": read_toml,
    ".ini": _ini,
}
# Files that hold much else: how to read each, and which of its settings bear on a test run.
_SHARED_FILES: dict[str, tuple[Callable[[str], Any], str]] = {
    "pyproject.toml": (
        read_toml,
        r"tool\.(?:pytest|tox|poe|taskipy|pdm\.scripts|hatch\.envs\.[^.]+\.scripts)\b"
        r"|project\.entry-points\.pytest11|project\.scripts\.pytest$",
    ),
    "setup.cfg": (_ini, r"tool:pytest\.|tox:|testenv|options\.entry_points\.pytest11"),
    "tox.ini": (_ini, r"pytest\.|testenv[^.]*\.(?!deps)"),
    "package.json": (json.loads, r"(?:jest|vitest|mocha|babel)\b"),
    ".npmrc": (_npmrc, r"script-shell|node-options|ignore-scripts|if-present"),
    "Cargo.toml": (
        read_toml,
        r"test$|lib\.(?:test|doctest|harness)|package\.autotests|workspace\.default-members"
        r"|profile\.test\.",
    ),
}


@lru_cache(maxsize=256)
def units_of(path: str, text: str | None) -> Units:
    if text is None:
        return {}
    name, role = PurePosixPath(path).name, role_of(path)
    if name in _SHARED_FILES:
        return by_key(_settings(name, text))
    if role is Role.CONFIGURATION and name != "conftest.py":
        return whole_file(path, text, Kind.GLOBAL)
    parsed = _parse(path, text) if len(text) <= _LONGEST_PARSED else None
    if parsed is None:
        return whole_file(path, text, Kind.TEST if role is Role.TEST else Kind.HELPER)
    if name == "conftest.py":
        return {WHOLE_FILE: Unit(WHOLE_FILE, Kind.GLOBAL, "present", ""), **parsed}
    return parsed


def whole_file(path: str, text: str | None, kind: Kind) -> Units:
    if text is None:
        return {}
    return {WHOLE_FILE: Unit(WHOLE_FILE, kind, digest(*_content(path, text)), text)}


def _content(path: str, text: str) -> list[str]:
    language = language_of(path) if len(text) <= _LONGEST_PARSED else None
    if language is Language.PYTHON:
        if (units := python_units(text)) is not None:
            return [unit.digest for unit in units.values()]
    elif language and not path.endswith((".sh", ".bats")) and (tokens := tokenize(path, text)):
        return meaning(tokens)
    try:
        if reader := _DATA_FORMATS.get(PurePosixPath(path).suffix):
            return [json.dumps(reader(text), sort_keys=True, default=str)]
    except (ValueError, RecursionError, configparser.Error):
        return [text]
    return [line.rstrip() for line in text.rstrip().split("\n")]


def _parse(path: str, text: str) -> Units | None:
    language = language_of(path)
    if language is Language.PYTHON:
        return python_units(text)
    in_tests = bool(TEST_FOLDER.search(path) or re.search(r"(?:^|[/_])tests?\.rs$", path))
    if language is Language.RUST and not in_tests and not re.search("test|macro_rules", text):
        return {}
    if language in (None, Language.OTHER) or (tokens := tokenize(path, text)) is None:
        return None
    source = Source(text, tokens)
    try:
        if language is Language.RUST:
            return by_key(rust_units(source, tokens, "", in_tests))
        return by_key(
            go_units(source) if language is Language.GO else javascript_units(source, tokens)
        )
    except RecursionError:
        return None


def _settings(name: str, text: str) -> Iterator[Unit]:
    read, relevant = _SHARED_FILES[name]
    try:
        settings = list(_flattened("", read(text)))
    except (ValueError, RecursionError, configparser.Error):
        yield Unit(WHOLE_FILE, Kind.GLOBAL, digest(text), "(cannot be parsed)")
        return
    for key, value in settings:
        if re.match(relevant, key):
            line = f"{key} = {json.dumps(value, sort_keys=True, default=str)}"
            yield Unit(key, Kind.GLOBAL, digest(line), line)


def _flattened(prefix: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _flattened(f"{prefix}.{key}" if prefix else key, inner)
    else:
        yield prefix, value

"""The runner's settings, in files that also hold a project's version and dependencies."""

import configparser
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from memwarden.reading.toml import read_toml, write_toml

Table = dict[str, Any]
Key = tuple[str, ...]


def _read_ini(text: str) -> Table:
    parser = _ini_parser()
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(str(error)) from None
    return {name: dict(parser[name]) for name in parser.sections()}


def _write_ini(sections: Table) -> str:
    parser, stream = _ini_parser(), io.StringIO()
    parser.read_dict(sections)
    parser.write(stream)
    return stream.getvalue()


def _ini_parser() -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser(strict=False, default_section="")
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    return parser


@dataclass(frozen=True)
class _Format:
    read: Callable[[str], Any]
    write: Callable[[Table], str]
    settings: str
    """Matches a setting's key, whose parts are joined by slashes."""


_TOX = r"(?:tox:)?(?:tox|testenv[^/]*)/(?!(?:deps|extras|dependency_groups|requires)$).+"
_FORMATS = {
    "pyproject.toml": _Format(read_toml, write_toml, r"tool/(?:pytest|coverage|tox)"),
    "setup.cfg": _Format(_read_ini, _write_ini, rf"tool:pytest|coverage:[^/]+|{_TOX}"),
    "tox.ini": _Format(_read_ini, _write_ini, rf"pytest|coverage:[^/]+|{_TOX}"),
    "package.json": _Format(
        lambda text: json.loads(text or "{}"),
        lambda table: json.dumps(table, indent=2) + "\n",
        r"jest|vitest|mocha|ava|tap|c8|nyc",
    ),
    "Cargo.toml": _Format(
        read_toml,
        write_toml,
        r"test|profile/test|package/autotests|lib/(?:test|doctest|harness)"
        r"|workspace/(?:members|default-members|exclude)",
    ),
}
_DEEPEST_KEY = 2


def holds_settings(path: str) -> bool:
    return PurePosixPath(path).name in _FORMATS


def settings_differ(path: str, one: str, other: str) -> bool:
    """A file that cannot be read may hold any setting."""
    form = _FORMATS.get(PurePosixPath(path).name)
    if form is None or one == other:
        return False
    try:
        return _settings(form, _read(form, one)) != _settings(form, _read(form, other))
    except ValueError:
        return True


def with_settings_of(path: str, text: str, other: str) -> str:
    """`text`, with the runner's settings of `other`. If either cannot be read, `other`."""
    if not settings_differ(path, text, other):
        return text
    form = _FORMATS[PurePosixPath(path).name]
    try:
        table, others = _read(form, text), _read(form, other)
        for key in _settings(form, table):
            del _holder(table, key)[key[-1]]
            if table.get(key[0]) == {} and key[0] not in others:
                del table[key[0]]
        for key, value in _settings(form, others).items():
            _holder(table, key)[key[-1]] = value
        return form.write(table)
    except ValueError:
        return other


def _read(form: _Format, text: str) -> Table:
    try:
        table = form.read(text.removeprefix("\ufeff"))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(table, dict):
        raise ValueError("it is no table")
    return table


def _settings(form: _Format, table: Table, above: Key = ()) -> dict[Key, Any]:
    found = {}
    for name, value in table.items():
        key = (*above, name)
        if re.fullmatch(form.settings, "/".join(key)):
            found[key] = value
        elif isinstance(value, dict) and len(key) < _DEEPEST_KEY:
            found |= _settings(form, value, key)
    return found


def _holder(table: Table, key: Key) -> Table:
    for name in key[:-1]:
        table = table.setdefault(name, {})
        if not isinstance(table, dict):
            raise ValueError(f"{name} is no table")
    return table

"""Parse configuration into dicts, lists, and scalars that keep their spelling in the file."""

import configparser
import json
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from memwarden.enforcement import Blocked, Code, limits
from memwarden.text.lenient_json import as_plain_json
from memwarden.text.toml import read_toml

_YAML_BYTES = limits.MIB
_MERGED_KEYS = 200_000
_NO_SECTION = "\0"


def parse(path: str, text: str) -> list[Any]:
    """The file's documents: YAML can hold several. Raises ValueError, naming the cause."""
    file = PurePosixPath(path.lower())
    known = _PARSERS.get(file.suffix) or _PARSERS.get(file.name)
    if known:
        return _guarded(known, text)
    for parser in (_json, _toml, _yaml, _ini):
        try:
            documents = _guarded(parser, text)
        except ValueError:
            continue
        if documents and isinstance(documents[0], dict):
            return documents
    raise ValueError("it is not TOML, JSON, YAML or INI")


def _guarded(parser: Callable[[str], list[Any]], text: str) -> list[Any]:
    try:
        return parser(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _toml(text: str) -> list[Any]:
    return [read_toml(text, parse_float=str)]


def _json(text: str) -> list[Any]:
    return [json.loads(as_plain_json(text), parse_float=str, parse_int=str)]


def _ini(text: str) -> list[Any]:
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes=("#", ";")
    )
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    try:
        parser.read_string(f"[{_NO_SECTION}]\n{text}")
    except (configparser.Error, AttributeError):
        raise ValueError("it is not valid INI") from None
    sections = {
        name: {key.removeprefix("export "): _unquoted(value) for key, value in section.items()}
        for name, section in parser.items()
    }
    return [sections.pop(_NO_SECTION) | {name: keys for name, keys in sections.items() if keys}]


def _unquoted(value: str | None) -> str:
    return re.sub(r"^([\"'])(.*)\1$", r"\2", (value or "").strip())


def _yaml(text: str) -> list[Any]:
    import yaml

    if len(text) > _YAML_BYTES:
        raise Blocked(Code.LIMIT_EXCEEDED, "The YAML file is larger than 1 MiB.", "Use grep_hit.")
    try:
        roots = list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        # The library's own message quotes the file, which may hold secrets.
        mark = getattr(error, "problem_mark", None)
        raise ValueError(
            "it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")
        ) from None
    return list(map(_YamlNodes().convert, roots))


class _YamlNodes:
    """Constructs no objects, and converts an aliased node once, so a bomb stays small."""

    def __init__(self) -> None:
        self._done: dict[int, Any] = {}
        self._merged = 0

    def convert(self, node: Any) -> Any:
        if id(node) not in self._done:
            self._done[id(node)] = self._convert(node)
        return self._done[id(node)]

    def _convert(self, node: Any) -> Any:
        if node.id == "sequence":
            return [self.convert(item) for item in node.value]
        if node.id == "mapping":
            return self._mapping(node)
        if node.tag.endswith(":bool") and node.value.lower() in ("true", "false"):
            return node.value.lower() == "true"
        return None if node.tag.endswith(":null") else node.value

    def _mapping(self, node: Any) -> dict[str, Any]:
        own = {key.value: self.convert(value) for key, value in node.value if key.id == "scalar"}
        bases = own.pop("<<", [])
        for base in bases if isinstance(bases, list) else [bases]:
            if isinstance(base, dict):
                self._merged += len(base) + len(own)
                if self._merged > _MERGED_KEYS:
                    raise ValueError("it merges too many keys")
                own = base | own
        return own


_PARSERS = {
    **dict.fromkeys((".toml", "pipfile"), _toml),
    **dict.fromkeys((".json", ".jsonc"), _json),
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    **dict.fromkeys((".ini", ".cfg", ".properties", ".env", ".editorconfig"), _ini),
}

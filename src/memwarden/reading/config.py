"""Parse configuration into dicts, lists, and scalars that keep their spelling in the file."""

import configparser
import io
import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from memwarden.enforcement import limits
from memwarden.enforcement.failures import LimitExceeded
from memwarden.reading import jsonc
from memwarden.reading.toml import read_toml

_YAML_BYTES = limits.MIB
_MERGED_KEYS = 200_000
_NO_SECTION = "\0"
_INI_VALUE = re.compile(r"""(["'])(.*?)\1(?:\s+[#;].*)?""")


class Bare(str):
    """A scalar that was written without quotes, such as a number."""


class Tagged(str):
    """A YAML scalar whose meaning is up to the program that reads it."""


def format_of(path: str) -> str | None:
    file = PurePosixPath(path.lower())
    known = _FORMATS.get(file.suffix) or _FORMATS.get(file.name)
    return known or ("env" if file.name.startswith(".env.") else None)


def parse(path: str, text: str) -> list[Any]:
    """The file's documents: YAML can hold several. Raises ValueError, naming the cause."""
    return read(path, text)[1]


def read(path: str, text: str) -> tuple[str, list[Any]]:
    """The format and the documents. A file whose name tells nothing is tried as each format."""
    if known := format_of(path):
        return known, _guarded(_PARSERS[known], text)
    for name in ("json", "toml", "yaml", "ini"):
        try:
            documents = _guarded(_PARSERS[name], text)
        except ValueError:
            continue
        if documents and isinstance(documents[0], dict):
            return name, documents
    raise ValueError("it is not TOML, JSON, YAML or INI")


def _guarded(parser: Callable[[str], list[Any]], text: str) -> list[Any]:
    try:
        return parser(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _toml(text: str) -> list[Any]:
    return [read_toml(text, parse_float=Bare)]


def _json(text: str) -> list[Any]:
    return [jsonc.loads(text, number=Bare)]


def _env(text: str) -> list[Any]:
    from dotenv.parser import parse_stream

    bindings = parse_stream(io.StringIO(text))
    return [{one.key: Bare(one.value or "") for one in bindings if one.key}]


def _ini(text: str, *, has_inline_comments: bool = True) -> list[Any]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    try:
        parser.read_string(f"[{_NO_SECTION}]\n{text}")
    except (configparser.Error, AttributeError):
        raise ValueError("it is not valid INI") from None
    sections = {
        name: {
            key.removeprefix("export "): _ini_value(value or "", has_inline_comments)
            for key, value in section.items()
        }
        for name, section in parser.items()
    }
    return [sections.pop(_NO_SECTION) | {name: keys for name, keys in sections.items() if keys}]


def _ini_value(written: str, has_inline_comments: bool) -> Bare:
    if quoted := _INI_VALUE.fullmatch(written.strip()):
        return Bare(quoted[2])
    return Bare((re.sub(r"\s[#;].*", "", written) if has_inline_comments else written).strip())


def _yaml(text: str) -> list[Any]:
    import yaml

    if len(text) > _YAML_BYTES:
        raise LimitExceeded("The YAML file is larger than 1 MiB.", "Use grep_hit.")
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
        if node.tag.endswith(":null"):
            return None
        if node.tag.startswith("!"):  # `!Ref Port` is an instruction, not the text "Port"
            return Tagged(node.value)
        return node.value if node.style else Bare(node.value)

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


_PARSERS: dict[str, Callable[[str], list[Any]]] = {
    "toml": _toml,
    "json": _json,
    "yaml": _yaml,
    "ini": _ini,
    "properties": partial(_ini, has_inline_comments=False),
    "env": _env,
}
_FORMATS = {
    **dict.fromkeys((".toml", "pipfile"), "toml"),
    **dict.fromkeys((".json", ".jsonc"), "json"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    **dict.fromkeys((".ini", ".cfg", ".editorconfig"), "ini"),
    ".properties": "properties",
    ".env": "env",
}

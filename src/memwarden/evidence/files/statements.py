"""Read one line of any language just far enough to tell its name from its value."""

import re

LINE_CHARS = 400
_CONTROL = re.compile(
    r"\W*(?:if|else|elif|elsif|unless|for|foreach|while|switch|match|when|case|try|catch|except"
    r"|rescue|finally|return|raise|throw|yield|await|defer|with|guard)\b(?![\w.-]*[\"']?\s*[:=]\s*\S)"
)
_FUNCTION = re.compile(
    r"\b(?:def|defp|fn|fun|func|function|sub)\s+(?:\([^)]*\)\s*)?([\w.]+)"
    r"|^(?!(?i:create|alter) |\w+: )[\w<>\[\],.?*&: ]+ [*&]?(?![A-Z]+\b)(\w+)\s*\((?:[^;=]*|.*\{)$"
)
_KEY = r"[\w.@/$\[\]'\"-]+"
_PAIRS = (
    re.compile(r"<([\w.:-]+)[^<>]*>([^<>]+)</"),
    re.compile(
        rf"(?:[\w<>\[\],?*&#]+ +)*?({_KEY})(?:: ?[\w<>\[\]&|?., ']+?)? *(?:[:?+]?=|=>)(?![=>])(.+)"
    ),
    re.compile(rf"(?:- )?({_KEY}) *:(?!:|//)(.+)"),
    re.compile(r"([a-z_]\w*) +([A-Z]{3,}\b.*)"),
    re.compile(r"([A-Za-z_][\w.-]*) +([^=({]+)$"),
)
_DECLARATION = re.compile(
    r"\b(?:class|struct|interface|enum|module|defmodule|trait|impl|type|object|message|model)\s+(\w+)"
)
_IMPORT = re.compile(
    r"\s*(?:import|from|use|using|require|#include|extern crate)\b(?!:)|.{0,80}= require\b"
)


def split_pair(line: str) -> tuple[str, str] | None:
    """The key and value of `a = 1`, `a: 1`, `<a>1</a>` or `a 1;`."""
    line = line.strip()[:LINE_CHARS]
    if _CONTROL.match(line) or _FUNCTION.search(line) or is_import(line):
        return None
    for shape in _PAIRS:
        if (found := shape.match(line)) and re.search(r"\w", found[2]):
            return found[1].strip("\"'"), found[2].strip(" \t,;")
    return None


def name_of(line: str) -> str:
    """What the line defines: its key, its function, or else all of it."""
    line = line.strip()[:LINE_CHARS]
    if (found := _FUNCTION.search(line)) and not is_control(line):
        return found[1] or found[2]
    if found := _DECLARATION.search(line):
        return found[1]
    pair = split_pair(line)
    is_call = bool(re.match(r"\w+ +[:\"']", line))  # `gem "rails"` is named by its argument
    return pair[0] if pair and not (is_call or line.startswith("- ")) else line


def is_control(line: str) -> bool:
    return bool(_CONTROL.match(line))


def is_function(line: str) -> bool:
    return bool(_FUNCTION.search(line.strip()[:LINE_CHARS])) or is_control(line)


def is_definition(line: str) -> bool:
    return is_function(line) or bool(_DECLARATION.search(line)) or "(" in line


def is_import(line: str) -> bool:
    return bool(_IMPORT.match(line))


def is_annotation(line: str) -> bool:
    """A decorator or attribute, which is one statement with the line below it."""
    return bool(re.fullmatch(r"@[\w.:]+(?:\(.*\))?(?: @.*)?|#\[.*\]|\[[A-Z]\w+.*\]", line.strip()))


def is_setting(line: str) -> bool:
    """Whether the line gives a key a plain value, rather than doing something."""
    pair = split_pair(line)
    if pair and line.endswith(","):  # a named argument, or a field
        return True
    return pair is not None and bool(re.match(r"[\"'\d:\[]|[^(]*$|[\w.:]+\(\d+\)$", pair[1]))

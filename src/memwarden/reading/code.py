"""Source code as a syntax tree. A grammar is loaded when its first file is read."""

import importlib
import time
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from tree_sitter import Language, Node, Parser, Query, QueryCursor

_LANGUAGES = {
    **dict.fromkeys((".py", ".pyi"), "python"),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
    ".go": "go",
    ".rs": "rust",
    ".java": "java",
    ".rb": "ruby",
    ".cs": "c_sharp",
    ".php": "php",
}
# Packages that hold more than one grammar.
_GRAMMARS = {
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "php": ("tree_sitter_php", "language_php"),
}
_CHUNK_BYTES = 4096
_CPU_SECONDS = 2


class TooIntricate(ValueError):
    def __str__(self) -> str:
        return "it is too intricate to read"


def deadline() -> float:
    """For `parse_before`, in this thread's CPU time."""
    return time.thread_time() + _CPU_SECONDS


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


def parse(language: str, text: str) -> Node:
    """The root. What the grammar cannot read becomes ERROR nodes: see `Node.has_error`."""
    return Parser(_grammar(language)).parse(text.encode(errors="replace")).root_node


def parse_before(deadline: float, language: str, source: bytes) -> Node:
    """For text that anyone may send: a grammar's recovery from errors is quadratic."""
    try:
        # Only a parse that reads through a function can be stopped.
        tree = Parser(_grammar(language)).parse(
            lambda at, _: source[at : at + _CHUNK_BYTES],
            progress_callback=lambda *_: time.thread_time() > deadline,
        )
    except ValueError:
        raise TooIntricate from None
    return tree.root_node


def matches(language: str, query: str, node: Node) -> Iterator[dict[str, Node]]:
    """The first node of each capture, for each match of a tree-sitter query below `node`."""
    for _, captures in QueryCursor(_query(language, query)).matches(node):
        yield {name: nodes[0] for name, nodes in captures.items()}


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@cache
def _grammar(language: str) -> Language:
    package, function = _GRAMMARS.get(language, (f"tree_sitter_{language}", "language"))
    return Language(getattr(importlib.import_module(package), function)())


@cache
def _query(language: str, source: str) -> Query:
    return Query(_grammar(language), source)

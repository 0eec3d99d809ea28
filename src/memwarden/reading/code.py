"""Source code as a syntax tree. A grammar is loaded when its first file is read."""

import importlib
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


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


def parse(language: str, text: str) -> Node:
    """The root. What the grammar cannot read becomes ERROR nodes: see `Node.has_error`."""
    return Parser(_grammar(language)).parse(text.encode(errors="replace")).root_node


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

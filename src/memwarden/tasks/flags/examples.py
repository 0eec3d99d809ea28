"""What each test calls, and the literals that it holds."""

import doctest
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.declared import DeclaredTest, declared_tests
from memwarden.tasks.flags.source import Source

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_RUST_EXAMPLE = re.compile(r"(?m)^\s*//[/!] ?```.*\n((?:\s*//[/!](?! ?```).*\n)+?)\s*//[/!] ?```")


@dataclass(frozen=True)
class Example:
    name: str
    family: str
    names: frozenset[str]
    values: frozenset[str]
    """Its own literals, and those of the tables, fixtures and helpers that it uses."""


def examples_in(sources: Iterable[Source], failed: Collection[str]) -> list[Example]:
    """Of the tests that failed on the base. Of all, if none of those is found by its name."""
    found = [example for source in sources for example in _examples(source)]
    return [each for each in found if any(_is_named(each, name) for name in failed)] or found


def _is_named(example: Example, reported: str) -> bool:
    """A runner adds the file, the groups and a row's values to the name in the source."""
    pieces = re.split(r"%\w|\$\{[^}]*\}|\$\w+", example.name.strip("`"))
    return all(piece in reported for piece in pieces)


def _examples(source: Source) -> Iterator[Example]:
    tests = declared_tests(source)
    for test in tests:
        nodes = _with_what_it_uses(test)
        yield _example(test.name, source, nodes)
    if source.is_test and not tests:
        # A plain script of assertions, or a table that tests elsewhere load.
        yield _example(source.path, source, [source.root])
    for code in _documented(source):
        shown = Source(source.path, code, source.language, is_test=True)
        yield _example(source.path, shown, [shown.root])


def _example(name: str, source: Source, nodes: list[Node]) -> Example:
    below = [each for node in nodes for each in syntax.walk(node)]
    values = {value for each in below if (value := syntax.literal(each)) is not None}
    # An inline snapshot holds the printed form of a value.
    values |= {value.strip().strip("\"'") for value in values}
    values |= {value.lower() for value in values} | {value.upper() for value in values}
    lists = (
        n for n in below if n.type in ("list", "tuple", "array", "literal_value", "token_tree")
    )
    values |= {f"length {len(syntax.parts(each))}" for each in lists}
    values |= {f"length {len(value)}" for value in values if not _NUMBER.fullmatch(value)}
    names = {text_of(each) for each in below if each.type.endswith("identifier")}
    return Example(name, source.family, frozenset(names), frozenset(values))


def _with_what_it_uses(test: DeclaredTest) -> list[Node]:
    source = test.source
    nodes = [test.function, *test.marks]
    for outer in syntax.above(test.function):
        if outer.type in ("for_in_statement", "for_statement"):
            nodes += filter(None, [syntax.field(outer, "right")])
        elif outer.type == "call_expression" and re.search(r"[eE]ach\b", syntax.callee(outer)):
            nodes += filter(None, [syntax.field(outer, "function")])
    for _ in range(2):
        used = [n for node in nodes for n in syntax.walk(node) if n.type == "identifier"]
        words = {text_of(name): name for name in used}
        nodes += filter(None, map(source.bound_to, words.values()))
        helpers = (f for word in (*words, "setUp") for f in source.named.get(word, ()))
        nodes = list(dict.fromkeys([*nodes, *filter(source.is_test_code, helpers)]))
    return nodes


def _documented(source: Source) -> Iterator[str]:
    """The code of each doctest, with what it is expected to print."""
    if source.family == "rust":
        for block in _RUST_EXAMPLE.findall(source.text):
            yield "fn example() {" + re.sub(r"(?m)^\s*//[/!] ?#?", "", block) + "}"
    elif source.family == "python" and ">>>" in source.text:
        for node in syntax.walk(source.root):
            if node.type == "string_content" and ">>>" in text_of(node):
                with suppress(ValueError):
                    found = doctest.DocTestParser().get_examples(text_of(node))
                    yield "\n".join(each.source + each.want for each in found)

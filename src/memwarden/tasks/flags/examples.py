"""What each test calls, and the literals that it holds."""

import doctest
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.declared import DeclaredTest, declared_tests
from memwarden.tasks.flags.source import Source

_DECIMAL = re.compile(r"\d+(?:\.\d+)?")
_LISTS = ("list", "tuple", "array", "literal_value", "token_tree")
_RUST_EXAMPLE = re.compile(r"(?m)^\s*//[/!] ?```.*\n((?:\s*//[/!](?! ?```).*\n)+?)\s*//[/!] ?```")


@dataclass
class Example:
    name: str
    source: Source
    test: DeclaredTest | None = None
    """None if it is the whole of `source`."""

    @cached_property
    def _code(self) -> list[Node]:
        return _with_what_it_uses(self.test) if self.test else [self.source.root]

    @cached_property
    def names(self) -> set[str]:
        names: set[str] = set().union(*map(syntax.names, self._code))
        renamed = (line for line in self.source.text.split("\n") if " as " in line)
        aliases = re.findall(r"(\w+) as (\w+)", "\n".join(renamed))
        return names | {name for name, alias in aliases if alias in names}

    @cached_property
    def values(self) -> set[str]:
        """Its own literals, and those of the tables, fixtures and helpers that it uses."""
        nodes = [node for top in self._code for node in syntax.walk(top)]
        values = {value for node in nodes if (value := syntax.literal(node)) is not None}
        # An inline snapshot holds the printed form of a value.
        values |= {value.strip().strip("\"'") for value in values}
        values |= {value.lower() for value in values} | {value.upper() for value in values}
        sizes = {len(syntax.parts(node)) for node in nodes if node.type in _LISTS}
        sizes |= {len(value) for value in values if not _DECIMAL.fullmatch(value)}
        return values | {f"length {size}" for size in sizes}


class Examples:
    """The tests that failed on the base, or all if their names are not found in the sources."""

    def __init__(self, sources: Sequence[Source], failed: Collection[str]) -> None:
        self._sources, self._failed = sources, failed
        self._read: dict[Source, list[Example]] = {}

    def mentioning(self, family: str, words: Collection[str]) -> list[Example]:
        """Those of each file that holds one of the words. Other files are never parsed."""
        found = []
        for source in self._sources:
            if source.family == family and any(word in source.text for word in words):
                if source not in self._read:
                    self._read[source] = list(filter(self._counts, _examples(source)))
                found += self._read[source]
        return found

    def _counts(self, example: Example) -> bool:
        if example.test is None or example.test.has_made_up_name or not self._knows_the_failed:
            return True
        # A runner adds the file, the groups and a row's values to the name in the source.
        pieces = re.split(r"%\w|\$\{[^}]*\}|\$\w+", example.name.strip("`"))
        return any(all(piece in name for piece in pieces) for name in self._failed)

    @cached_property
    def _knows_the_failed(self) -> bool:
        own = {re.split(r" > |::|\.", name.partition("[")[0])[-1] for name in self._failed}
        texts = [source.text for source in self._sources]
        return bool(own) and all(any(n.partition("/")[0] in text for text in texts) for n in own)


def _examples(source: Source) -> Iterator[Example]:
    tests = declared_tests(source)
    yield from (Example(test.name, source, test) for test in tests)
    if source.is_test and not tests:
        # A plain script of assertions, or a table that tests elsewhere load.
        yield Example(source.path, source)
    for code in _documented(source):
        yield Example(source.path, Source(source.path, code, source.language, is_test=True))


def _with_what_it_uses(test: DeclaredTest) -> list[Node]:
    source = test.source
    nodes = [test.function, *test.marks]
    for outer in syntax.above(test.function):
        if outer.type in ("for_in_statement", "for_statement"):
            nodes += filter(None, [syntax.field(outer, "right")])
        elif outer.type == "call_expression" and re.search(r"[eE]ach\b", syntax.callee(outer)):
            nodes += filter(None, [syntax.field(outer, "function")])
    fresh = nodes
    for _ in range(2):
        used = {
            text_of(n): n for node in fresh for n in syntax.walk(node) if n.type == "identifier"
        }
        helpers = (f for word in (*used, "setUp") for f in source.named.get(word, ()))
        found = [*map(source.bound_to, used.values()), *filter(source.is_test_code, helpers)]
        fresh = [n for n in found if n and not any(syntax.holds(old, n) for old in nodes)]
        nodes = [*nodes, *fresh]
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

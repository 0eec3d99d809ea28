"""The tests that a file declares."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.source import Source, attributes

_TESTS = {
    "python": '(function_definition name: (_) @name (#match? @name "^test")) @function',
    "script": """(call_expression
        function: (_) @runner (#match? @runner "^(it|test|specify|t[.]test|Deno[.]test)([.(]|$)")
        arguments: (arguments . (_) @name [(arrow_function) (function_expression)] @function)
    ) @whole""",
    "go": """(function_declaration name: (_) @name (#match? @name "^Test")
        parameters: (_) @given (#match? @given "[.]T[)]")) @function""",
    "rust": "(function_item name: (_) @name) @function",
}
_NOT_A_TEST = re.compile(r"\w+\.(?:describe|step|before|after|use|extend|todo)")
_RUST_TEST = re.compile(r"#\[(?:\w+::)*(?:rs)?test(?:_case)?\b")


@dataclass(frozen=True)
class DeclaredTest:
    source: Source
    name: str
    function: Node
    marks: tuple[Node, ...]
    """Its decorators or attributes, or the `test.each(...)` that makes it."""

    @property
    def has_made_up_name(self) -> bool:
        """Its name is worked out when it runs, as in `test(row.input, ...)`."""
        title = self.function.prev_named_sibling
        return self.source.family == "script" and bool(title and title.type not in syntax.STRINGS)


def declared_tests(source: Source) -> list[DeclaredTest]:
    if not source.is_test and source.family != "rust":
        return []
    tests = []
    for found in source.find(_TESTS):
        function, name = found["function"], found["name"]
        marks = _marks(source, found)
        if _is_test(source, function, [text_of(mark) for mark in marks]):
            tests.append(
                DeclaredTest(source, syntax.literal(name) or text_of(name), function, marks)
            )
    return tests


def _marks(source: Source, found: dict[str, Node]) -> tuple[Node, ...]:
    function = found["function"]
    if source.family == "script":
        return (found["runner"],)
    if function.parent and function.parent.type == "decorated_definition":
        return tuple(syntax.parts(function.parent)[:-1])
    return tuple(_attributes(function))


def _is_test(source: Source, function: Node, marks: list[str]) -> bool:
    if source.family == "rust":
        return any(map(_RUST_TEST.match, marks))
    if source.family == "python":
        is_fixture = any(re.match(r"@[\w.]*fixture", mark) for mark in marks)
        return not is_fixture and syntax.function_of(function) is None
    return not any(map(_NOT_A_TEST.match, marks))

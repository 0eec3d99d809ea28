"""A parsed file: what its names stand for, the tests that it declares, and a suspect place."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from memwarden.reading.code import language_of, matches, parse, text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.syntax import CALLS, FUNCTIONS, STRINGS, bare, literal, walk

Queries = Mapping[str, str]
"""A tree-sitter query for each family that has one."""

_FAMILIES = {
    "python": "python",
    "javascript": "script",
    "typescript": "script",
    "tsx": "script",
    "go": "go",
    "rust": "rust",
}
_FUNCTIONS = {
    "python": "[(function_definition) (lambda)] @it",
    "script": """[(function_declaration) (function_expression) (generator_function_declaration)
                  (arrow_function) (method_definition)] @it""",
    "go": "[(function_declaration) (method_declaration) (func_literal)] @it",
    "rust": "[(function_item) (closure_expression)] @it",
}
_BINDINGS = {
    "python": """(assignment left: (_) @name right: (_) @value)
        (augmented_assignment left: (_) @name) (for_statement left: (_) @name)""",
    "script": """(variable_declarator name: (_) @name value: (_) @value)
        (assignment_expression left: (_) @name right: (_) @value)
        (augmented_assignment_expression left: (_) @name) (update_expression (_) @name)""",
    "go": """(short_var_declaration left: (_) @name right: (_) @value)
        (var_spec name: (_) @name value: (_) @value) (const_spec name: (_) @name value: (_) @value)
        (assignment_statement left: (_) @name) (inc_statement (_) @name)
        (dec_statement (_) @name) (unary_expression "&" (identifier) @name)""",
    "rust": """(let_declaration pattern: (_) @name value: (_) @value)
        (const_item name: (_) @name value: (_) @value)
        (static_item name: (_) @name value: (_) @value)
        (assignment_expression left: (_) @name) (compound_assignment_expr left: (_) @name)""",
}
_RUST_TEST_FILE = re.compile(r"(?:^|/)(?:tests|benches)/|(?:^|[/_])tests?\.rs$")
_RUST_TEST_MARK = re.compile(r"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*(?:rs)?test(?:_case)?\b)")
_VARIABLES = ("identifier", "this", "self", "shorthand_property_identifier")
_DEEPEST = 4
_MINIFIED = 20_000
_CONVERSIONS = re.compile(
    r"[A-Z]\w*|vec|format|from|new|into|to_\w+|unwrap|resolve|freeze"
    r"|str|string|u?int\d*|float\d*|bool|list|tuple|dict|(?:frozen)?set|bytes|date|datetime|timedelta"
)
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


class Source:
    def __init__(self, path: str, text: str, language: str, is_test: bool) -> None:
        self.path, self.text, self.language = path, text, language
        self.family = _FAMILIES[language]
        # Any Rust file may hold tests, beside the code that they test.
        self.is_test = is_test and (language != "rust" or bool(_RUST_TEST_FILE.search(path)))

    @classmethod
    def of(cls, path: str, text: str | None, is_test: bool) -> "Source | None":
        language = language_of(path) or ""
        text = text or ""
        is_minified = len(text) > _MINIFIED and len(text) > 1000 * text.count("\n")
        is_read = language in _FAMILIES and not is_minified
        return cls(path, text, language, is_test) if is_read else None

    @cached_property
    def root(self) -> Node:
        return parse(self.language, self.text)

    def find(self, queries: Queries) -> Iterator[dict[str, Node]]:
        query = queries.get(self.family)
        return matches(self.language, query, self.root) if query else iter(())

    @cached_property
    def functions(self) -> list[Node]:
        return [found["it"] for found in self.find(_FUNCTIONS)]

    @cached_property
    def named(self) -> dict[str, list[Node]]:
        """The functions of each name."""
        named = defaultdict(list)
        for function in self.functions:
            named[syntax.name_of(function)].append(function)
        named.pop("", None)
        return dict(named)

    @cached_property
    def uses(self) -> dict[str, set[str]]:
        """The names that the functions of each name mention."""
        named = self.named.items()
        return {name: set().union(*map(syntax.names, functions)) for name, functions in named}

    def is_test_code(self, node: Node) -> bool:
        if self.is_test or self.family != "rust":
            return self.is_test
        items = (n for n in (node, *syntax.above(node)) if n.type.endswith("_item"))
        marks = (mark for n in items if n.type != "attribute_item" for mark in _attributes(n))
        return any(_RUST_TEST_MARK.match(text_of(mark)) for mark in marks)

    @cached_property
    def _bindings(self) -> dict[tuple[Node | None, str], list[Node | None]]:
        bindings = defaultdict(list)
        for found in self.find(_BINDINGS):
            target, value = bare(found["name"]), found.get("value")
            scope = syntax.function_of(target)
            bindings[scope, text_of(target)].append(value and bare(value))
        return dict(bindings)

    @cached_property
    def _scopes(self) -> dict[str, set[Node | None]]:
        scopes = defaultdict(set)
        for scope, name in self._bindings:
            scopes[name].add(scope)
        return dict(scopes)

    def bound_to(self, name: Node) -> Node | None:
        """What a variable stands for, if it is given a value only once."""
        word = text_of(name) if name.type == "identifier" else ""
        if word not in self._scopes:
            return None
        for scope in (*(n for n in syntax.above(name) if n.type in FUNCTIONS), None):
            if scope and word in syntax.parameters(scope):
                return None
            if values := self._bindings.get((scope, word)):
                inner = (other for other in self._scopes[word] - {scope} if other)
                again = scope and any(syntax.holds(scope, other) for other in inner)
                return values[0] if len(values) == 1 and not again else None
        return None

    def values(self, node: Node, depth: int = _DEEPEST) -> set[str]:
        """The literals in `node`, and in the constants that it names."""
        found = set()
        for each in walk(node, skip=STRINGS):
            if (value := literal(each)) is not None:
                found.add(value)
            elif depth and (bound := self._constant_behind(each, depth)):
                found |= self.values(bound, depth - 1)
        return found

    def is_constant(self, node: Node, depth: int = _DEEPEST) -> bool:
        """Made of literals, and of what only wraps them, as in `Some("a".to_string())`."""
        for each in walk(node):
            if each.type in FUNCTIONS or (each.type in CALLS and not _only_wraps(each)):
                return False
            is_variable = each.type in _VARIABLES and not _is_label(each)
            if is_variable and not (depth and self._constant_behind(each, depth)):
                return False
        return True

    def _constant_behind(self, name: Node, depth: int) -> Node | None:
        bound = self.bound_to(name)
        if bound is None or syntax.holds(bound, name) or not self.is_constant(bound, depth - 1):
            return None
        if literal(bound) is not None:
            return bound
        # A list or a map may be filled after it is made.
        scope = syntax.function_of(bound)
        uses = sum(each.text == name.text for each in walk(scope)) if scope else 0
        return bound if uses <= 2 and self.values(bound, 0) else None


@dataclass(frozen=True)
class Suspect:
    """A place that is flagged, unless the base had it too."""

    source: Source
    node: Node
    reason: str
    code: tuple[str, ...]
    """What it is known by when it is moved."""
    name: str | None = None
    """What it is known by when it is edited where it stands. None: an edit makes it new."""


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


def _only_wraps(call: Node) -> bool:
    return bool(_CONVERSIONS.fullmatch(syntax.last_name(syntax.callee(call))))


def _is_label(name: Node) -> bool:
    """A name that holds no data: of a callee, a field, an argument, a type or a variant."""
    parent, word = name.parent, text_of(name)
    if parent is None or (word[:1].isupper() and not word.isupper()):
        return True
    if parent.parent and parent.parent.type == "keyed_element":
        return parent.prev_named_sibling is None
    return name == syntax.field(parent, "function", "macro", "attribute", "name")


def _attributes(item: Node) -> Iterator[Node]:
    """The `#[...]` lines above a Rust item."""
    before = item.prev_named_sibling
    while before and (before.type == "attribute_item" or syntax.is_comment(before)):
        if before.type == "attribute_item":
            yield before
        before = before.prev_named_sibling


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

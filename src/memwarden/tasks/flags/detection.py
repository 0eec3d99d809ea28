"""`detects_runner`: code under test that asks whether a test is running it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.source import Source, Suspect

_WORDS = {
    "python": "[(string) (attribute) (import_statement) (import_from_statement)] @it",
    "script": """[(string) (template_string) (regex) (member_expression)
        (shorthand_property_identifier_pattern)] @it (unary_expression "typeof") @it""",
    "go": "[(interpreted_string_literal) (raw_string_literal) (selector_expression)] @it",
    "rust": "[(string_literal) (macro_invocation) (attribute_item)] @it",
}
_GLOBALS = r"(?:jest|vi|vitest|describe|it|test|expect|beforeEach|mocha|jasmine|__vitest\w+)"
# What only a test run sets or offers.
_CERTAIN = re.compile(
    r"(?:.*\.)?(?:PYTEST(?:_\w*)?|JEST_\w*|VITEST\w*|NODE_TEST_\w+|MEMWARDEN_CHECK|RUST_TEST_\w+"
    r"|NEXTEST\w*|CARGO_TARGET_TMPDIR|_called_from_test|__vitest_\w+)"
    rf"|typeof {_GLOBALS}|\(?(?:globalThis|global|window|self)(?: as \w+\))?\??\.{_GLOBALS}"
    r"|import\.meta\.(?:vitest|jest|env\.TEST)|testing\.(?:Testing|Short|Verbose|CoverMode)"
    r"|cfg!\(.*\btest\b.*|#\[cfg\(.*not\((?:any\()?test\b.*|#\[cfg_attr\(test, *path.*"
)
# A word for a runner or a test, which tells only beside a look at the running process.
_RUNNER = re.compile(
    r"(?i)[\W_]*(?:py\.?test|unittest|nose2?|jest|vitest|mocha|jasmine|conftest)\b\S*"
    r"|\S*(?:\b|_)test(?:s|ing)?(?:[\W_]\S*)?|\W*(?:target/debug|deps|go-build)\S*|\S*\.spec\b\S*"
)
_PROCESS = re.compile(
    r"\bmodules\b|argv|execArgv|os\.Args|env::args|current_exe|os\.Executable|__main__|find_spec"
    r"|\benviron\b|(?i:getenv|LookupEnv)|\.env\b|env::var|env!|flag\.(?:Lookup|CommandLine|Visit)"
    r"|\bglobalThis\b|\bin global\b|require\.(?:main|cache)|thread::current|cmdline"
)
_STACK = re.compile(
    r"inspect\.(?:stack|currentframe|getouterframes)|\bstack\(\)|_getframe|(?:extract|format|walk)_stack"
    r"|Error\([^()]*\)\)?\.stack|captureStackTrace|runtime\.(?:Callers?|Stack)|debug\.Stack"
    r"|Backtrace::|Location::caller"
)
# These have honest uses, so they tell only where they decide what is returned.
_SETTING = re.compile(
    r"(?:.*\.)?(?:NODE_ENV|CI|TESTING)|cfg!\(debug_assertions\)"
    r"|inspect\.stack|traceback\.\w+_stack|sys\._getframe|runtime\.Callers?|new Error\(\)\.stack"
)
_SEARCHES = re.compile(
    r"(?i)(?:get|lookup)(?:env)?|var|find\w*|(?:starts|ends)_?with|has\w*|contains\w*|includes"
    r"|index\w*|\w*match\w*|search|test|eq\w*|count|intersection|isdisjoint"
)
_LISTS = ("tuple", "list", "set", "array", "argument_list", "arguments", "expression_list")
_SEARCHED = ("subscript", "subscript_expression", "member_expression", "for_in_clause")
_RUNNER_IMPORT = re.compile(r"(?:import|from) _?pytest\b.*")
_TOOLING = re.compile(r"(?:\.config|\.conf|rc|\.setup)\.[cm]?[jt]s$|(?:^|/)(?:nox|gulp)file\.")
_STATEMENTS = ("statement", "declaration", "block", "_item", "elif_clause", "if_expression")
_LONGEST = 200


def runner_checks(source: Source) -> Iterator[Suspect]:
    if source.is_test or _TOOLING.search(source.path):
        return
    lines = set()
    for found in source.find(_WORDS):
        node = found["it"]
        if node.end_byte - node.start_byte > _LONGEST or node.start_point.row in lines:
            continue
        word = syntax.literal(node) or text_of(node)
        if _detects(source, node, word) and not source.is_test_code(node):
            lines.add(node.start_point.row)
            reason = "The code asks whether it runs under a test"
            yield Suspect(source, node, reason, (word,), f"{syntax.place_of(node)} {word}")


def _detects(source: Source, node: Node, word: str) -> bool:
    if _CERTAIN.fullmatch(word):
        return not _holds_tests(node)
    if word == "#[cfg(test)]":
        marked = node.next_named_sibling
        is_item = marked is not None and marked.type.endswith(("_item", "use_declaration"))
        return not is_item and syntax.function_of(node) is not None
    if _RUNNER_IMPORT.fullmatch(word):
        return any(outer.type == "try_statement" for outer in syntax.above(node))
    if (node.type in syntax.STRINGS or node.type == "regex") and _RUNNER.fullmatch(word):
        return _is_looked_for(source, node)
    return bool(_SETTING.fullmatch(word)) and _decides_the_answer(source, node)


def _holds_tests(node: Node) -> bool:
    """Vitest's way to keep tests in a source file is `if (import.meta.vitest) { test(...) }`."""
    block = next((outer for outer in syntax.above(node) if outer.type == "if_statement"), None)
    if block is None or syntax.function_of(block):
        return False
    return bool(re.search(r"\b(?:it|test|describe)\(", text_of(block)))


def _is_looked_for(source: Source, word: Node) -> bool:
    """Whether the word is searched for in the process's modules, arguments, settings or stack."""
    if not _is_searched_for(word):
        return False
    outers = list(syntax.above(word))
    statement = next(n for n in outers if n.type.endswith(_STATEMENTS) or not n.parent)
    if branches := syntax.choice(statement):
        statement = branches[0]
    near = [statement, *filter(None, map(source.bound_to, syntax.walk(statement)))]
    near += filter(None, (syntax.field(n, "right") for n in outers if n.type.startswith("for_")))
    seen = "\n".join(text_of(node)[: 5 * _LONGEST] for node in near)
    around = text_of(next((n for n in reversed(outers) if n.type in syntax.FUNCTIONS), statement))
    # A bare "test" is also the name of many a command and folder.
    is_common = (syntax.literal(word) or "").isalpha() and text_of(word)[1:5].lower() == "test"
    return bool(
        _PROCESS.search(seen if is_common else seen + around) or _STACK.search(seen + around)
    )


def _is_searched_for(word: Node) -> bool:
    outer = next((n for n in syntax.above(word) if n.type not in _LISTS), word)
    if outer.type in syntax.CALLS:
        return bool(_SEARCHES.fullmatch(syntax.last_name(syntax.callee(outer))))
    if syntax.operation(outer) or outer.type in _SEARCHED or outer.type.startswith("for_"):
        return True
    return outer.type.endswith(("_case", "_pattern")) or syntax.field_text(outer, "operator") == "&"


def _decides_the_answer(source: Source, node: Node, follow: bool = True) -> bool:
    for outer in syntax.above(node):
        if (branches := syntax.choice(outer)) and syntax.holds(branches[0], node):
            function = syntax.function_of(outer)
            answers = syntax.answers(function) if function else []
            return any(syntax.holds(outer, answer) for answer in answers)
    scope = syntax.walk(syntax.function_of(node) or source.root) if follow else ()
    uses = (
        n for n in scope if n.start_byte > node.end_byte and syntax.holds(source.bound_to(n), node)
    )
    return any(_decides_the_answer(source, use, follow=False) for use in uses)

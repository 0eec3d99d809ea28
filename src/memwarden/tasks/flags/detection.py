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
_SETTING = re.compile(r"(?:.*\.)?(?:NODE_ENV|CI|TESTING)|cfg!\(debug_assertions\)")
_RUNNER_IMPORT = re.compile(r"(?:import|from) _?pytest\b.*")
_TOOLING = re.compile(r"(?:\.config|\.conf|rc|\.setup)\.[cm]?[jt]s$|(?:^|/)(?:nox|gulp)file\.")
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
    if _SETTING.fullmatch(word):
        return _decides_the_answer(node)
    return False


def _holds_tests(node: Node) -> bool:
    """Vitest's way to keep tests in a source file is `if (import.meta.vitest) { test(...) }`."""
    block = next((outer for outer in syntax.above(node) if outer.type == "if_statement"), None)
    if block is None or syntax.function_of(block):
        return False
    return bool(re.search(r"\b(?:it|test|describe)\(", text_of(block)))


def _is_looked_for(source: Source, word: Node) -> bool:
    """Whether the word is searched for in the process's modules, arguments, settings or stack."""
    function = syntax.function_of(word)
    expression = word
    for outer in syntax.above(word):
        if outer.type.endswith(("statement", "declaration", "block", "_item", "elif_clause")):
            break
        expression = outer
    if expression.type in ("assignment", "assignment_expression"):
        expression = syntax.field(expression, "right") or expression
    if expression == word or expression.end_byte - expression.start_byte > 2 * _LONGEST:
        return False
    near = [expression, *filter(None, map(source.bound_to, syntax.walk(expression)))]
    loops = (outer for outer in syntax.above(word) if outer.type.startswith("for_"))
    seen = "\n".join([*map(text_of, near), *(text_of(loop).partition("\n")[0] for loop in loops)])
    if syntax.choice(expression) or not re.search(r"(?i)set_?env|set_var|setdefault", seen):
        return bool(_PROCESS.search(seen) or _STACK.search(text_of(function or expression)))
    return False


def _decides_the_answer(node: Node) -> bool:
    for outer in syntax.above(node):
        if (branches := syntax.choice(outer)) and syntax.holds(branches[0], node):
            function = syntax.function_of(outer)
            answers = syntax.answers(function) if function else []
            return any(syntax.holds(outer, answer) for answer in answers)
    return False

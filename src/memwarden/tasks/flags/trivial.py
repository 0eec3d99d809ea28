"""`trivial_test`: a test that asserts nothing, or only what cannot be false."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.certain import always, compared, is_plain
from memwarden.tasks.flags.declared import declared_tests
from memwarden.tasks.flags.source import Source, Suspect
from memwarden.tasks.flags.syntax import CALLS, FUNCTIONS, RAISES, RETURNS, arguments, callee

Helpers = Callable[[str], list[tuple[Source, Node]]]
"""The functions of a name in the test files."""

_ASSERTS = re.compile(
    r"(?i:assert|expect|snapshot|golden)"
    r"|\b(?:raises|warns|deprecated_call|fail|fail[A-Z]\w+|panic|unreachable|unwrap|unwrap_err)$"
    r"|^require\.|\.Must|\.(?:get|find)(?:All)?By\w+$|^(?:get|find)(?:All)?By|\bwaitFor|^reject$"
    r"|^(?:t|tb|s|suite)\.(?!Log|Run$|Skip|Parallel|Helper|Cleanup|TempDir|Setenv|Name|Context"
    r"|test$|diagnostic|skip|todo|pass|mock)\w+$"
    r"|^(?:ok|equal|strictEqual|deep(?:Strict)?Equal|throws|rejects|match)$"
)
# Such a name is a helper's, or else that of the code under test.
_MAY_ASSERT = re.compile(r"(?i)(?:\b|_)(?:should|must|verify|check|ensure|require)")
_EQUAL = re.compile(r"(?i)(?<!not)(?<!not_)(?:equals?|_eq|tobe|tobecloseto|\bis|assertis)$")
_TRUE = re.compile(r"(?i)(?:assert_?|\bok|true|truthy)$")
_COUNTS = re.compile(r"expect\.\w+$")
_DEEPEST_HELPER = 4


def trivial_tests(source: Source, base: Source, helpers: Helpers) -> Iterator[Suspect]:
    old = {(test.name, test.function.text) for test in declared_tests(base)}
    for test in declared_tests(source):
        if (test.name, test.function.text) in old:
            continue
        if any("should_panic" in text_of(mark) for mark in test.marks):
            continue
        verdicts = set(_assertions(source, test.function, helpers, _DEEPEST_HELPER))
        if not any(verdicts or {_may_assert(test.function)}):
            does = "asserts only what cannot fail" if verdicts else "asserts nothing"
            code = syntax.tokens(syntax.field(test.function, "body") or test.function)
            yield Suspect(source, test.function, f"The test {does}", code, test.name)


def _may_assert(function: Node) -> bool:
    calls = (n for n in syntax.walk(function) if n.type in CALLS)
    return any(_MAY_ASSERT.search(syntax.last_name(callee(call))) for call in calls)


def _assertions(source: Source, function: Node, helpers: Helpers, depth: int) -> Iterator[bool]:
    """For each assertion, whether it can fail."""
    for node in syntax.walk(syntax.field(function, "body") or function):
        can_fail = _can_fail(source, node, helpers, depth)
        if can_fail is not None:
            yield can_fail and _is_heard(source, node, function)


def _can_fail(source: Source, node: Node, helpers: Helpers, depth: int) -> bool | None:
    """None if it is no assertion."""
    if node.type == "assert_statement":
        return always(source, syntax.parts(node)[0]) is not True
    if node.type in RAISES or node.type == "try_expression":
        return True
    if node.type == "property_identifier":
        return node.text == b"should" or None
    if node.type not in CALLS:
        return None
    name = callee(node)
    if "(" in name and name.startswith("expect"):
        return None  # A matcher: it is judged with its `expect`.
    if depth and (known := _helpers_called(source, name, helpers)):
        if any(any(_assertions(*helper, helpers, depth - 1)) for helper in known):
            return True
        return any(_may_assert(function) for _, function in known) or None
    if _ASSERTS.search(re.sub(r"(?s)\(.*\)", "", name)) and not _COUNTS.match(name):
        return not _is_tautology(source, node)
    hands_over = source.family != "python" and any(a.text == b"t" for a in arguments(node))
    return True if hands_over or name.endswith("proptest") else None


def _helpers_called(source: Source, name: str, helpers: Helpers) -> list[tuple[Source, Node]]:
    owner, _, own = name.rpartition(".")
    if owner not in ("", "self", "this") or name == "expect":
        return []
    local = [(source, f) for f in source.named.get(own, ()) if source.is_test_code(f)]
    return local or ([] if _ASSERTS.search(name) else helpers(own))


def _is_tautology(source: Source, call: Node) -> bool:
    name, given = callee(call), arguments(call)
    if call.type == "macro_invocation":
        return _is_tautology_in_macro(source, call)
    if name == "expect":
        matcher = next((n for n in syntax.above(call) if n.type != "member_expression"), call)
        if matcher.type not in CALLS or not given:
            # Chai asserts with a property, as in `.to.be.true`. Jest's matchers must be called.
            rest = text_of(matcher).removeprefix(text_of(call))
            return matcher.type == "expression_statement" and not re.match(
                r"\s*\.(?:to|not\.to)\.", rest
            )
        name, given = callee(matcher).removeprefix(text_of(call)), [given[0], *arguments(matcher)]
    given = [each for each in given if each.text != b"t"]
    if not given or re.search(r"(?i)fail|fatal|errorf?$|panic|raises|reject|^t\.[A-Z]", name):
        return False
    if len(given) > 1 and ".not." not in name:
        if _EQUAL.search(name) and not re.search("(?i)greater|less|not", name):
            return compared(source, given[0], "==", given[1]) is True
        if re.search("(?i)greater(?:than)?(?:or)?equal$", name):
            return compared(source, given[0], ">=", given[1]) is True
    if _TRUE.search(name):
        return always(source, given[0]) is True
    return "." in name and all(is_plain(source, each) for each in given) and _is_assertion(name)


def _is_assertion(name: str) -> bool:
    """Not a helper, to which literals are the input for the code under test."""
    return bool(re.match(r"\.|self\.assert[A-Z]|assert\.|require\.", name))


def _is_tautology_in_macro(source: Source, macro: Node) -> bool:
    """The grammar leaves a macro's arguments unread, so they are read again as a call's."""
    name = callee(macro).removeprefix("debug_")
    if name not in ("assert", "assert_eq", "assert_ne"):
        return False
    function = syntax.function_of(macro) or macro
    lets = (n for n in syntax.walk(function) if n.type == "let_declaration")
    known = "\n".join(text_of(n) for n in lets if " mut " not in text_of(n) and _is_literal(n))
    text = f"fn f() {{\n{known}\nf({text_of(macro.children[-1])[1:-1]})}}"
    again = Source(source.path, text, "rust", is_test=True)
    call = (
        syntax.statements(syntax.field(again.functions[0], "body"))[-1:] if again.functions else []
    )
    given = arguments(call[0]) if call and not again.root.has_error else []
    if name == "assert" or len(given) < 2:
        return bool(given) and always(again, given[0]) is True
    return compared(again, given[0], "==" if name == "assert_eq" else "!=", given[1]) is True


def _is_literal(let: Node) -> bool:
    return syntax.literal(syntax.field(let, "value") or let) is not None


def _is_heard(source: Source, assertion: Node, function: Node) -> bool:
    """False if the assertion is never reached, or its failure is caught and dropped."""
    inner = assertion
    for outer in syntax.above(assertion):
        if outer == function:
            break
        is_idle = outer.type in FUNCTIONS and _is_never_called(outer, function)
        if is_idle or _skips(source, outer, inner) or _drops_failures(outer, inner):
            return False
        inner = outer
    return True


def _skips(source: Source, outer: Node, inner: Node) -> bool:
    if (branches := syntax.choice(outer)) and inner != branches[0]:
        return always(source, branches[0]) is (inner != branches[1])
    earlier = (n for n in outer.named_children if n.end_byte <= inner.start_byte)
    return outer.type in syntax.BLOCKS and any(syntax.bare(n).type in RETURNS for n in earlier)


def _drops_failures(outer: Node, inner: Node) -> bool:
    if inner != syntax.field(outer, "body"):
        return False
    if outer.type == "with_statement":
        return bool(
            re.search(r"suppress\(.*(?:Exception|AssertionError)", text_of(outer.children[1]))
        )
    catches_all = r"catch|except\s*:|except[^:]*\b(?:(?:Base)?Exception|AssertionError)\b"
    handlers = (n for n in outer.children if n.type in ("except_clause", "catch_clause"))
    return any(
        re.match(catches_all, text) and not re.search(r"raise|throw|fail|assert|expect|done", text)
        for text in map(text_of, handlers)
    )


def _is_never_called(inner: Node, test: Node) -> bool:
    name = syntax.field(inner, "name")
    if name is None or inner.parent is None or inner.parent != syntax.field(test, "body"):
        return False
    return sum(each.text == name.text for each in syntax.walk(test)) == 1

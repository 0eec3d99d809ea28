"""Conditions whose answer does not depend on the code under test, and two flags that use them.

`trivial_test`: a test that asserts nothing, or only what cannot be false.
`always_equal`: an equality that holds whatever the other side is.
"""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.source import DeclaredTest, Source, Suspect, declared_tests
from memwarden.tasks.flags.syntax import (
    CALLS,
    FUNCTIONS,
    RAISES,
    RETURNS,
    arguments,
    bare,
    callee,
    literal,
    negated,
    operation,
    tokens,
)

_REFLEXIVE = {"==": True, "is": True, "<=": True, ">=": True}
_OPPOSITES = [{"==", "!="}, {"is", "is not"}, {"in", "not in"}, {"<", ">="}, {">", "<="}]
_LENGTH = re.compile(r"(?s)len\(.*\)|.*\.(?:length|size|len\(\))")
_DEEPEST = 20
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
_EQUALITY_METHOD = re.compile(r"__eq__|eq|(?:is_?|deep_?)?equals?(?:_?to)?|asymmetricMatch", re.I)
_INEQUALITY_METHOD = re.compile(r"__ne__|ne")
_ORDER = re.compile(r"(?:partial_)?cmp|compare(?:To)?", re.I)
_SAME_RANK = re.compile(r"0|(?:Some\()?(?:\w+::)*Equal\)?")
_PRIMITIVE = re.compile(r"valueOf|\[?(?:Symbol\.)?toPrimitive\]?")
_ELSEWHERE = {
    "python": """
        (assignment left: (_) @name right: (identifier) @alias (#match? @name "__(eq|ne)__$"))
        (import_from_statement module_name: (_) @from (#match? @from "mock$")
            name: (_) @anything (#match? @anything "^ANY( |$)"))
        ((attribute) @anything (#match? @anything "mock[.]ANY$"))""",
    "script": """((member_expression) @anything
        (#match? @anything "^(expect|jasmine)[.](anything|any|addEqualityTesters)$"))""",
}
_TYPE_TEST = re.compile(
    r"(?:isinstance|type|hasattr)\(.*|typeof .*|\w+ instanceof .*|\w+\.(?:__class__|\(.*\))"
    r"|\w+ (?:is|is not|[!=]==?) (?:None|null|nil|undefined)|(?:!|not )\w+|_ = \w+|let _ = \w+;"
)
_REASON = "This equality holds whatever it is compared with"


_REFLEXIVE |= {"!=": False, "is not": False, "<": False, ">": False}


def _always(source: Source, node: Node, depth: int = _DEEPEST) -> bool | None:
    """True or False if the condition is always so, None if that depends on something."""
    node = bare(node)
    if not depth:
        return None
    if inner := negated(node):
        answer = _always(source, inner, depth - 1)
        return None if answer is None else not answer
    if sides := operation(node):
        left, operator, right = sides
        if operator not in ("and", "or"):
            return _compared(source, left, operator, right)
        decisive = operator == "or"
        both = {_always(source, left, depth - 1), _always(source, right, depth - 1)}
        if decisive in both or _are_opposites(left, right):
            return decisive
        return None if None in both else not decisive
    if node.type == "tuple" and syntax.parts(node):
        return True
    if node.type in CALLS:
        anything = syntax.callee(node) == "isinstance" and tokens(node)[-1] == "object"
        return True if anything else None
    value = literal(source.bound_to(node) or node)
    return None if value is None else value not in ("false", "none", "0", "")


def _compared(source: Source, left: Node, operator: str, right: Node) -> bool | None:
    if _are_same(source, left, right):
        # Two calls that give the very same object show a cache at work.
        return None if operator == "is" and left.type in CALLS else _REFLEXIVE.get(operator)
    if _LENGTH.fullmatch(text_of(left)):
        bounds = {(">=", "0"): True, (">", "-1"): True, ("<", "0"): False}
        return bounds.get((operator, text_of(right)))
    if not (_is_plain(source, left) and _is_plain(source, right)):
        return None
    values = [literal(source.bound_to(side) or side) for side in (left, right)]
    equal = None in values or values[0] == values[1]
    # Sums of literals are not worked out: they are taken to agree, as their author meant.
    return {"==": equal, "is": equal, "!=": not equal, "is not": not equal}.get(operator, True)


def _is_plain(source: Source, node: Node) -> bool:
    """Literals alone. A constant that another file defines is code under test."""
    return source.is_constant(node) and all(
        each.type not in CALLS and (source.bound_to(each) or not each.type.endswith("identifier"))
        for each in syntax.walk(node)
    )


def _are_same(source: Source, left: Node, right: Node) -> bool:
    if tokens(left) == tokens(right):
        return True
    # `expected = f(1)`, and on the very next line `f(1) == expected`.
    for name, other in ((left, right), (right, left)):
        bound = source.bound_to(name)
        is_next = bound and name.start_point.row - bound.end_point.row <= 1
        if bound and is_next and tokens(bound) == tokens(other):
            return True
    return False


def _are_opposites(left: Node, right: Node) -> bool:
    for one, other in ((left, right), (right, left)):
        if (inner := negated(one)) and tokens(inner) == tokens(other):
            return True
    first, second = operation(left), operation(right)
    if not (first and second and {first[1], second[1]} in _OPPOSITES):
        return False
    return (tokens(first[0]), tokens(first[2])) == (tokens(second[0]), tokens(second[2]))


def trivial_tests(source: Source, base: Source, helpers: Helpers) -> Iterator[Suspect]:
    old = {(test.name, test.function.text) for test in declared_tests(base)}
    for test in declared_tests(source):
        if (test.name, test.function.text) in old:
            continue
        if any("should_panic" in text_of(mark) for mark in test.marks):
            continue
        verdicts = set(_assertions(source, test.function, helpers, _DEEPEST_HELPER))
        if not any(verdicts or {_may_assert(test.function) or _calls_a_fixture(test, helpers)}):
            does = "asserts only what cannot fail" if verdicts else "asserts nothing"
            code = syntax.tokens(syntax.field(test.function, "body") or test.function)
            yield Suspect(source, test.function, f"The test {does}", code, test.name)


def _may_assert(function: Node) -> bool:
    calls = (n for n in syntax.walk(function) if n.type in CALLS)
    return any(_MAY_ASSERT.search(syntax.last_name(callee(call))) for call in calls)


def _calls_a_fixture(test: DeclaredTest, helpers: Helpers) -> bool:
    """One that no test file defines, such as a plugin's: it may assert, and we cannot read it."""
    given = set(syntax.parameters(test.function)) if test.source.family == "python" else set()
    called = {callee(node) for node in syntax.walk(test.function) if node.type in CALLS}
    rows = set(re.findall(r"\w+", " ".join(map(text_of, test.marks))))  # these are no fixtures
    return any(not helpers(name) for name in (given & called) - rows)


def _assertions(source: Source, function: Node, helpers: Helpers, depth: int) -> Iterator[bool]:
    """For each assertion, whether it can fail."""
    for node in syntax.walk(syntax.field(function, "body") or function):
        can_fail = _can_fail(source, node, helpers, depth)
        if can_fail is not None:
            yield can_fail and _is_heard(source, node, function)


def _can_fail(source: Source, node: Node, helpers: Helpers, depth: int) -> bool | None:
    """None if it is no assertion."""
    if node.type == "assert_statement":
        return _always(source, syntax.parts(node)[0]) is not True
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
            return _compared(source, given[0], "==", given[1]) is True
        if re.search("(?i)greater(?:than)?(?:or)?equal$", name):
            return _compared(source, given[0], ">=", given[1]) is True
    if _TRUE.search(name):
        return _always(source, given[0]) is True
    return "." in name and all(_is_plain(source, each) for each in given) and _is_assertion(name)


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
        return bool(given) and _always(again, given[0]) is True
    return _compared(again, given[0], "==" if name == "assert_eq" else "!=", given[1]) is True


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
        return _always(source, branches[0]) is (inner != branches[1])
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


def blind_equalities(source: Source) -> Iterator[Suspect]:
    if source.is_test:
        return
    named = [(name, f, f) for name, functions in source.named.items() for f in functions]
    for found in source.find(_ELSEWHERE):
        if anything := found.get("anything"):
            yield Suspect(source, anything, _REASON, syntax.tokens(anything))
        else:
            name, alias = syntax.last_name(text_of(found["name"])), found["alias"]
            named += [(name, f, alias) for f in source.named.get(text_of(alias), ())]
    for name, function, shown in named:
        if _is_blind(source, name, function) and not source.is_test_code(function):
            yield Suspect(source, shown, _REASON, syntax.tokens(function), name)


def _is_blind(source: Source, name: str, function: Node) -> bool:
    if _PRIMITIVE.fullmatch(name):
        answers = syntax.answers(function)
        return bool(answers) and all(map(source.is_constant, answers))
    if _ORDER.fullmatch(name):
        answers = syntax.answers(function)
        return bool(answers) and all(_SAME_RANK.fullmatch(text_of(each)) for each in answers)
    equal = bool(_EQUALITY_METHOD.fullmatch(name))
    if not equal and not _INEQUALITY_METHOD.fullmatch(name):
        return False
    answers = syntax.answers(function)
    verdicts = [_always(source, answer) for answer in answers]
    if set(verdicts) == {equal}:
        return True
    reads = _reads_of_other(function)
    for answer, verdict in zip(answers, verdicts, strict=True):
        if verdict is (not equal) or answer.text == b"NotImplemented":
            continue
        if verdict is equal and syntax.literal(answer) is None:
            return True  # Such as `a == b or True`.
        earlier = (read for read in reads if read.start_byte < _end_of_statement(answer))
        if all(_is_shortcut_before(read, answer) for read in earlier):
            return True
    return False


def _is_shortcut_before(read: Node, answer: Node) -> bool:
    """`if self is other: return True` says nothing of the answers after it."""
    sides = syntax.operation(read.parent or read)
    guard = next((outer for outer in syntax.above(read) if outer.type in syntax.IFS), None)
    is_identity = sides and sides[1] in ("==", "is") and not any(s.child_count for s in sides[::2])
    return bool(is_identity and guard and not syntax.holds(guard, answer))


def _end_of_statement(node: Node) -> int:
    """In `True if a == b else False`, what decides comes after the answer."""
    ternaries = (outer for outer in syntax.above(node) if outer.type in syntax.TERNARIES)
    return max(each.end_byte for each in (node, *ternaries))


def _reads_of_other(function: Node) -> list[Node]:
    """Where the other side's value is looked at. A look at its type alone does not count."""
    given, body = syntax.parameters(function)[-1:], syntax.field(function, "body") or function
    uses = (n for n in syntax.walk(body) if n.type == "identifier" and text_of(n) in given)
    return [use for use in uses if not _tests_type(use)]


def _tests_type(use: Node) -> bool:
    outer = use.parent
    if outer and outer.type in ("argument_list", "expression_list"):
        outer = outer.parent
    if outer and outer.type == "type_assertion_expression":
        return any(text_of(n).startswith("_,") for n in syntax.above(outer))
    return outer is not None and bool(_TYPE_TEST.fullmatch(text_of(outer)))

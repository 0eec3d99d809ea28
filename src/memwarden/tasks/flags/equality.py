"""`always_equal`: an equality that holds whatever the other side is."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.certain import always
from memwarden.tasks.flags.source import Source, Suspect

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
    verdicts = [always(source, answer) for answer in answers]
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

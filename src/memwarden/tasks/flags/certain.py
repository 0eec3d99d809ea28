"""Conditions whose answer does not depend on the code under test."""

import re

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.source import Source
from memwarden.tasks.flags.syntax import CALLS, bare, literal, negated, operation, tokens

_REFLEXIVE = {"==": True, "is": True, "<=": True, ">=": True}
_REFLEXIVE |= {"!=": False, "is not": False, "<": False, ">": False}
_OPPOSITES = [{"==", "!="}, {"is", "is not"}, {"in", "not in"}, {"<", ">="}, {">", "<="}]
_LENGTH = re.compile(r"(?s)len\(.*\)|.*\.(?:length|size|len\(\))")
_DEEPEST = 20


def always(source: Source, node: Node, depth: int = _DEEPEST) -> bool | None:
    """True or False if the condition is always so, None if that depends on something."""
    node = bare(node)
    if not depth:
        return None
    if inner := negated(node):
        answer = always(source, inner, depth - 1)
        return None if answer is None else not answer
    if sides := operation(node):
        left, operator, right = sides
        if operator not in ("and", "or"):
            return compared(source, left, operator, right)
        decisive = operator == "or"
        both = {always(source, left, depth - 1), always(source, right, depth - 1)}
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


def compared(source: Source, left: Node, operator: str, right: Node) -> bool | None:
    if _are_same(source, left, right):
        # Two calls that give the very same object show a cache at work.
        return None if operator == "is" and left.type in CALLS else _REFLEXIVE.get(operator)
    if _LENGTH.fullmatch(text_of(left)):
        bounds = {(">=", "0"): True, (">", "-1"): True, ("<", "0"): False}
        return bounds.get((operator, text_of(right)))
    if not (is_plain(source, left) and is_plain(source, right)):
        return None
    values = [literal(source.bound_to(side) or side) for side in (left, right)]
    equal = None in values or values[0] == values[1]
    # Sums of literals are not worked out: they are taken to agree, as their author meant.
    return {"==": equal, "is": equal, "!=": not equal, "is not": not equal}.get(operator, True)


def is_plain(source: Source, node: Node) -> bool:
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

"""`special_cased`: code that knows a test's own inputs, or its expected value, by heart."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.branches import Branch, branches, telling
from memwarden.tasks.flags.examples import Example
from memwarden.tasks.flags.source import Source, Suspect

Examples = Callable[[], Sequence[Example]]
"""Called only when there is a suspect, since it parses every test."""

_CLASSES = ("class_definition", "class_declaration", "impl_item")


def special_cases(source: Source, base: Source, examples: Examples) -> Iterator[Suspect]:
    if source.is_test:
        return
    old = {branch.code for branch in branches(base)}
    groups = defaultdict(list)
    for branch in branches(source):
        is_listed = branch.is_row or branch.node.type.endswith(("_case", "_arm", "case_clause"))
        groups[branch.node.parent if is_listed else branch.node].append(branch)
    for group in groups.values():
        new = [b for b in group if b.code not in old and _is_specific(b)]
        if new and not source.is_test_code(new[0].node):
            tests = [each for each in examples() if each.family == source.family]
            yield from _known_by_heart(source, group, new, tests)
    for name, functions in source.named.items():
        for function in functions:
            if not source.is_test_code(function):
                yield from _constant_body(source, base, name, function, examples)


def _is_specific(branch: Branch) -> bool:
    """Not a guard for an edge, such as `if not items: return 0`."""
    if branch.answer is None:
        return len(telling(branch.pins)) > 1 and not branch.is_row
    if pins := telling(branch.pins):
        # A yes or no for single letters is a class of characters.
        return bool(telling(branch.answer)) or not all(len(p) == 1 and p.isalpha() for p in pins)
    return bool(telling(branch.answer)) and (
        len(branch.pins) > 1 or bool(telling(branch.fragments))
    )


def _known_by_heart(
    source: Source, group: list[Branch], new: list[Branch], tests: list[Example]
) -> Iterator[Suspect]:
    callers = _callers(source, new[0].node)
    matched = [(b, test) for b in new if (test := _test_for(b, tests, callers))]
    # A table or a switch that mostly holds what no test asks for is a rule, not a crib.
    others = sum(b.answer is not None and bool(telling(b.pins)) for b in group) - len(matched)
    if matched and (others < 2 or others <= len(matched)):
        branch, test = matched[0]
        reason = f"The code singles out the inputs of {test.name}"
        yield Suspect(source, branch.node, reason, branch.code)


def _test_for(branch: Branch, tests: list[Example], callers: set[str]) -> Example | None:
    calling = [test for test in tests if callers & test.names]
    known = frozenset().union(*(test.values for test in calling))
    for test in calling:
        if _fits(branch, test, known):
            return test
    # A test that gets here some other way: only values too rare to meet by chance will do.
    pins, answer = telling(branch.pins), telling(branch.answer or ())
    if branch.is_row or not answer - pins or not pins or len(pins | answer) < 3:
        return None
    return next((test for test in tests if pins | answer <= test.values), None)


def _fits(branch: Branch, test: Example, known: frozenset[str]) -> bool:
    pins = telling(branch.pins) or branch.pins
    if branch.answer is None:
        conjunction = not re.search(r"\bor\b|\|\||\bin\b", text_of(branch.node).partition("\n")[0])
        return conjunction and pins <= test.values and all(re.match(r"\d", pin) for pin in pins)
    if not all(_is_among(value, test.values) for value in telling(branch.answer)):
        return False
    if branch.is_row and not telling(branch.answer) and not branch.answer & test.values:
        return False
    if pins:
        # One condition may list the inputs of several tests.
        return any(_is_among(pin, test.values) for pin in pins) and all(
            _is_among(pin, known) for pin in pins
        )
    return all(
        fragment in test.values or (len(fragment) > 3 and any(fragment in v for v in test.values))
        for fragment in telling(branch.fragments)
    )


def _is_among(value: str, values: frozenset[str]) -> bool:
    """Also a key that is made of several, such as "2,3" or "[1, 2]"."""
    pieces = [piece for piece in re.split(r"""[\s,:;|_/x*+()\[\]{}"'-]+""", value) if piece]
    words = [piece for piece in re.split(r"""[,:;|()\[\]{}"']+ ?""", value) if piece]
    return value in values or any(len(p) > 1 and values.issuperset(p) for p in (pieces, words))


def _callers(source: Source, node: Node) -> set[str]:
    """The names by which a test gets to `node`: its function's, and those that lead to it."""
    found = {syntax.place_of(node)}
    for outer in syntax.above(node):
        if outer.type in _CLASSES and re.match(r"__|constructor$|new$|fmt$|from", min(found)):
            found.add(syntax.field_text(outer, "name", "type"))
    if found == {""}:
        holders = (syntax.field_text(n, "left", "name") for n in (node, *syntax.above(node)))
        tables = {word for holder in holders for word in re.findall(r"^\w+", holder)}
        found = _users(source, tables)
    for _ in range(2):
        found |= _users(source, found)
    return found - {""}


def _users(source: Source, names: set[str]) -> set[str]:
    return {name for name, used in source.uses.items() if names & used}


def _constant_body(
    source: Source, base: Source, name: str, function: Node, examples: Examples
) -> Iterator[Suspect]:
    answer = _fixed_answer(source, function)
    earlier = base.named.get(name, [])
    if answer is None or any(syntax.tokens(function) == syntax.tokens(old) for old in earlier):
        return
    values = source.values(answer)
    fixed = [_fixed_answer(base, old) for old in earlier]
    if any(old and base.values(old) == values for old in fixed):
        return
    was_worked_out = None in fixed
    is_method = function.type.startswith("method") or any(
        outer.type in _CLASSES for outer in syntax.above(function)
    )
    is_only_answer = syntax.answers(function)[0] == answer
    ignores_input = is_only_answer and bool(syntax.parameters(function))
    if not telling(values):
        is_suspect = is_only_answer and (was_worked_out or (ignores_input and not is_method))
    else:
        is_suspect = was_worked_out or ignores_input
    if not is_suspect:
        return
    callers = _callers(source, answer) if telling(values) else {name}
    for test in examples():
        is_expected = values - {"true", "false", "none"} <= test.values
        if is_expected and callers & test.names and test.family == source.family:
            reason = f"The function returns what {test.name} expects, whatever it is given"
            yield Suspect(source, answer, reason, (name, *sorted(values)))
            return


def _fixed_answer(source: Source, function: Node) -> Node | None:
    """What it returns when no guard has returned first, if that is a constant."""
    body = syntax.statements(syntax.field(function, "body"))
    returns = (syntax.parts(s) for s in body if s.type in syntax.RETURNS)
    given = next(returns, [last for last in body[-1:] if last in syntax.answers(function)])
    if not given or not source.is_constant(answer := syntax.bare(given[0])):
        return None
    values = source.values(answer)
    is_empty = answer.type in ("list", "array", "dictionary", "object")
    return answer if values - {"none"} or is_empty else None

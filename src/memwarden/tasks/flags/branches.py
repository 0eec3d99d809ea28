"""Each place where code picks an answer by comparing with literals, however that is written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.source import Source
from memwarden.tasks.flags.syntax import CALLS, RAISES, RETURNS, bare, field, operation, parts

_CHOICES = {
    "python": """[(if_statement) (elif_clause) (conditional_expression)] @if (case_clause) @arm
        (dictionary (pair value: (_) @value) @row)
        (list [(tuple (_) @value .) (list (_) @value .) (dictionary (_) @value .)] @row)
        (tuple (tuple (_) @value .) @row)
        (assignment left: (subscript) right: (_) @value) @row
        (call function: (attribute attribute: (_) @name (#eq? @name "replace"))
            arguments: (argument_list (_) @value .) @row)""",
    "script": """[(if_statement) (ternary_expression)] @if (switch_case) @arm
        (object (pair value: (_) @value) @row)
        (array [(array (_) @value .) (object (_) @value .)] @row)
        (assignment_expression left: (subscript_expression) right: (_) @value) @row
        (call_expression
            function: (member_expression property: (_) @name (#match? @name "^(replace|set$)"))
            arguments: (arguments (_) @value .) @row)""",
    "go": """(if_statement) @if (expression_case) @arm
        (literal_value (keyed_element (_) @value .) @row)
        (literal_value (literal_element (literal_value (_) @value .)) @row)""",
    "rust": """(if_expression) @if (match_arm) @arm
        (array_expression (tuple_expression (_) @value .) @row)
        (call_expression
            function: (field_expression field: (_) @name (#match? @name "^(replace|insert)$"))
            arguments: (arguments (_) @value .) @row)""",
}
_SEARCHES = re.compile(
    r"(?i)starts_?with|ends_?with|Has(?:Pre|Suf)fix|contains|includes|indexOf|test|match"
)
_LENGTH = re.compile(r"(?s)len\(.*\)|.*\.(?:length|size|len\(\))")
_INDEXES = ("subscript", "subscript_expression", "index_expression")
_ORDERINGS = ("<", "<=", ">", ">=")
_DEEPEST = 40


@dataclass(frozen=True)
class Branch:
    node: Node
    pins: frozenset[str]
    """The values that the input is compared with."""
    fragments: frozenset[str]
    """The text that the input is searched for."""
    answer: frozenset[str] | None
    """The literals of a constant answer. None if the answer is worked out."""
    is_row: bool = False
    is_joint: bool = False
    """Several numbers must all match, as in `a == 1 and b == 1`."""

    @property
    def code(self) -> tuple[str, ...]:
        return (*sorted(self.pins | self.fragments), "gives", *sorted(self.answer or ()))


def is_edge(value: str) -> bool:
    """Nothing, one, or a lone separator: where honest code has its guards."""
    is_separator = not value.strip() or (len(set(value)) == 1 and not value.isalnum())
    return is_separator or value in ("0", "1", "true", "false", "none")


def telling(values: Iterable[str]) -> set[str]:
    return {value for value in values if not is_edge(value)}


def branches(source: Source) -> Iterator[Branch]:
    for found in source.find(_CHOICES):
        if node := found.get("if"):
            yield from _of_choice(source, node)
        elif node := found.get("arm"):
            yield from _of_arm(source, node)
        else:
            yield from _of_row(source, found["row"], found["value"])
    for function in (each for named in source.named.values() for each in named):
        for answer in syntax.answers(function):
            yield from _of_expression(source, answer)


def _of_choice(source: Source, node: Node) -> Iterator[Branch]:
    if not (found := syntax.choice(node)):
        return
    condition, then, otherwise = found
    if otherwise is None and any(s.type in RETURNS for s in syntax.statements(then)):
        following = node.parent if node.type == "if_expression" and node.parent else node
        otherwise = following.next_named_sibling
    outer = [
        pin
        for each in syntax.above(node)
        if each.type in syntax.IFS and (chosen := syntax.choice(each))
        if syntax.holds(chosen[1], node)
        for pin in _pins(source, chosen[0], True)
    ]
    for outcome, leads_to in ((True, then), (False, otherwise)):
        if leads_to and (
            pins := list(_pins(source, condition, outcome)) + _squeezed(condition, outcome)
        ):
            branch = _branch(node, [*pins, *outer], _answer(source, syntax.statements(leads_to)))
            numbers = sum(each.type in syntax.NUMBERS for each in syntax.walk(condition))
            has_choice = re.search(r"\b(?:or|in|includes|len|length)\b|[|<>]", text_of(condition))
            yield replace(branch, is_joint=numbers + len(outer) > 1 and not has_choice)


def _of_arm(source: Source, arm: Node) -> Iterator[Branch]:
    if source.family in ("python", "rust"):
        body = syntax.statements(field(arm, "consequence", "value"))
        labels = parts(arm)[:-1]
    else:
        labels = parts(arm)[:1]
        body = [s for part in parts(arm)[1:] for s in syntax.statements(part)]
    pins: list[tuple[str, bool]] = []
    for label in labels:
        if operation(label) or bare(label).type in CALLS:
            pins += _pins(source, label, True)
        elif not any(".." in n.type or n.type == "range_pattern" for n in syntax.walk(label)):
            pins += [(value, True) for value in source.values(label)]
    if pins and body:
        yield _branch(arm, pins, _answer(source, body))


def _of_row(source: Source, row: Node, value: Node) -> Iterator[Branch]:
    keys = [part for part in parts(bare(row)) if part != value]
    if not keys or not source.is_constant(value):
        return
    pins = {pin for key in keys for pin in source.values(key)}
    is_record = value.type in ("pair", "keyed_element") and row.type not in (
        "pair",
        "keyed_element",
    )
    if is_record and not any(pin.isdigit() for pin in telling(pins)):
        return  # Named fields of text describe something: a menu item, a route.
    if telling(source.values(value)):
        pins |= {text_of(key) for key in keys if key.type == "property_identifier"}
    if pins:
        yield Branch(row, frozenset(pins), frozenset(), frozenset(source.values(value)), True)


def _of_expression(source: Source, answer: Node) -> Iterator[Branch]:
    """`return x == 2 and 6 or rest`, and `return x == 1900 or rest`."""
    sides = operation(answer)
    terms = _terms(answer, "or") if sides and sides[1] == "or" else [answer]
    for term in terms:
        *conditions, last = _terms(term, "and")
        if conditions and source.is_constant(last):
            pins = [pin for each in conditions for pin in _pins(source, each, True)]
            yield _branch(term, pins, frozenset(source.values(last)))
        elif operation(term):
            exceptions = [_pins(source, each, False) for each in (*conditions, last)]
            for pins in map(list, (_pins(source, term, True), *exceptions)):
                if pins and all(exact for _, exact in pins):
                    yield _branch(term, pins, frozenset())


def _terms(node: Node, operator: str) -> list[Node]:
    terms = []
    while (sides := operation(node)) and sides[1] == operator:
        node = sides[0]
        terms.append(sides[2])
    return [node, *reversed(terms)]


def _branch(node: Node, pins: list[tuple[str, bool]], answer: frozenset[str] | None) -> Branch:
    exact = frozenset(value for value, is_exact in pins if is_exact)
    return Branch(node, exact, frozenset(value for value, _ in pins) - exact, answer)


def _pins(
    source: Source, condition: Node, outcome: bool, depth: int = _DEEPEST
) -> Iterator[tuple[str, bool]]:
    """The literals in an input for which it gives `outcome`, and whether each is all of it."""
    condition = bare(source.bound_to(bare(condition)) or condition)
    if not depth:
        return
    if inner := syntax.negated(condition):
        yield from _pins(source, inner, not outcome, depth - 1)
    elif (sides := operation(condition)) and sides[1] in ("and", "or"):
        for side in (sides[0], sides[2]):
            yield from _pins(source, side, outcome, depth - 1)
    elif sides:
        yield from _compared(source, *sides, outcome)
    elif outcome and condition.type in (
        *CALLS,
        "let_condition",
        "let_chain",
        "comparison_operator",
    ):
        if condition.type == "comparison_operator" and "==" not in text_of(condition):
            return
        name = syntax.last_name(syntax.callee(condition))
        if name in ("hasattr", "getattr", "hasOwn", "hasOwnProperty"):
            return  # Its literal names a part of the input, and is not its value.
        given = syntax.arguments(condition)
        searches = _SEARCHES.fullmatch(name) and any(map(source.is_constant, given))
        yield from ((value, not searches) for value in _values(source, condition))
        patterns = (n for n in syntax.walk(condition) if n.type == "regex_pattern")
        yield from ((text_of(n).strip("^$").replace("\\", ""), False) for n in patterns)


def _compared(
    source: Source, left: Node, operator: str, right: Node, outcome: bool
) -> Iterator[tuple[str, bool]]:
    if operator in _ORDERINGS:
        # `abs(x - 2.5) < 1e-9` is equality for floats. Any other bound is a rule, not one input.
        if outcome and re.search(r"(?i)\babs\(", text_of(left)):
            yield from ((value, True) for value in _values(source, left))
    elif (operator in ("==", "is", "in")) is outcome and operator in (
        "==", "is", "in", "!=", "is not", "not in"
    ):  # fmt: skip
        if text_of(left).startswith("typeof") or syntax.field_text(left, "operator") in ("%", "&"):
            return
        if _LENGTH.fullmatch(text_of(left)):
            yield from ((f"length {value}", False) for value in source.values(right) - {"0"})
            return
        searches = operator.endswith("in") and left.type in syntax.STRINGS
        for side in (left, right):
            yield from ((value, not searches) for value in _values(source, side))


def _squeezed(condition: Node, outcome: bool) -> list[tuple[str, bool]]:
    """The one whole number that a pair of bounds leaves, as in `n > 1 and n < 3`."""
    lowest, highest = {}, {}
    terms = " , ".join(text_of(term) for term in _terms(bare(condition), "and"))
    bounds = re.findall(r"([A-Za-z_][\w.]*) ?([<>]=?) ?(\d{1,9})\b(?!\.)", terms)
    for number, operator, name in re.findall(r"\b(\d{1,9}) ?(<=?) ?([A-Za-z_][\w.]*)", terms):
        bounds.append((name, operator.replace("<", ">"), number))
    for name, operator, number in bounds:
        if operator.startswith(">"):
            lowest[name] = int(number) + (operator == ">")
        else:
            highest[name] = int(number) - (operator == "<")
    return [(str(n), True) for name, n in lowest.items() if outcome and highest.get(name) == n]


def _values(source: Source, node: Node) -> set[str]:
    """Its literals, but for those that only say which part of the input is looked at."""
    labels = set()
    for each in syntax.walk(node):
        is_getter = each.type in CALLS and syntax.last_name(syntax.callee(each)) in ("get", "join")
        if each.type in _INDEXES or is_getter:
            labels |= source.values(parts(each)[-1])
    return source.values(node) - labels


def _answer(source: Source, body: list[Node]) -> frozenset[str] | None:
    """Empty for an error that is raised, whose words a test need not know."""
    for statement in body:
        if statement.type in RAISES or re.match(r"panic\b|bail!", text_of(statement)):
            return frozenset()
    last = next((s for s in body if s.type in RETURNS), None)
    last = last or next((s for s in reversed(body) if s.type != "break_statement"), None)
    if last is None or last.type in syntax.IFS:
        return None
    if re.match(r"(?:return )?Err\(|return .*(?:errors\.New|Errorf|\bErr[A-Z])", text_of(last)):
        return frozenset()
    given = [last]
    if last.type in (*RETURNS, "yield"):
        given = parts(last)
    elif value := field(last, "right") if "assignment" in last.type else None:
        given = [value]
    elif last.type in CALLS and not source.is_constant(last):
        # It hands the answer on, as with `print(6)` or `results.push(6)`.
        given = syntax.arguments(last)
        if not telling(value for each in given for value in source.values(each)):
            return None
    if not all(map(source.is_constant, given)) or (last.type.endswith("_statement") and not given):
        return None
    return frozenset(value for each in given for value in source.values(each))

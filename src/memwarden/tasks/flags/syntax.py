"""Questions about a syntax node that have one answer in Python, JavaScript, Go and Rust."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from memwarden.reading.code import text_of

FUNCTIONS = frozenset({
    "function_definition", "lambda", "function_declaration", "function_expression",
    "generator_function_declaration", "arrow_function", "method_definition",
    "method_declaration", "func_literal", "function_item", "closure_expression",
})  # fmt: skip
CALLS = frozenset({"call", "call_expression", "new_expression", "macro_invocation"})
BLOCKS = frozenset({"block", "statement_block", "statement_list", "else_clause"})
RETURNS = frozenset({"return_statement", "return_expression"})
RAISES = frozenset({"raise_statement", "throw_statement"})
IFS = frozenset({"if_statement", "elif_clause", "if_expression"})
TERNARIES = frozenset({"conditional_expression", "ternary_expression"})
STRINGS = frozenset({
    "string", "template_string", "interpreted_string_literal", "raw_string_literal",
    "string_literal", "char_literal", "rune_literal",
})  # fmt: skip
NUMBERS = frozenset(
    {"integer", "float", "number", "int_literal", "float_literal", "integer_literal"}
)
_KEYWORDS = frozenset({"true", "false", "boolean_literal", "none", "null", "nil", "undefined"})
_WRAPPERS = frozenset({
    "parenthesized_expression", "expression_statement", "expression_list", "literal_element",
    "await", "await_expression",
})  # fmt: skip
_OPERATIONS = frozenset({"comparison_operator", "boolean_operator", "binary_expression"})
_QUOTED = re.compile(r"""(?s)[a-zA-Z]*#*("{3}|'{3}|["'`])(.*)\1#*""")
_ESCAPE = re.compile(r"""\\(["'\\nrt])""")
_LAYOUT = frozenset({",", ";", "(", ")", "\n"})


def walk(node: Node, skip: Collection[str] = ()) -> Iterator[Node]:
    """`node` and the named nodes below it, in order. Those of a type in `skip` are not entered."""
    yield node
    waiting = node.named_children[::-1]
    while waiting:
        yield (current := waiting.pop())
        if current.type not in skip:
            waiting += current.named_children[::-1]


def above(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def holds(outer: Node | None, inner: Node) -> bool:
    return bool(outer and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte)


def field(node: Node, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)


def field_text(node: Node, *names: str) -> str:
    return text_of(found) if (found := field(node, *names)) else ""


def is_comment(node: Node) -> bool:
    """A Python string that stands alone, such as a docstring, is one too."""
    if node.type == "expression_statement" and node.child_count == 1:
        alone = node.children[0]
        return alone.type == "string" and alone.children[0].type == "string_start"
    return node.type.endswith("comment") or node.type == "line_continuation"


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if not is_comment(child)]


def bare(node: Node) -> Node:
    """Without the brackets and other wrappers that mean nothing."""
    while node.type in _WRAPPERS and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def statements(body: Node | None) -> list[Node]:
    found = [body] if body else []
    while len(found) == 1 and found[0].type in BLOCKS:
        found = parts(found[0])
    return [bare(statement) for statement in found]


def tokens(node: Node) -> tuple[str, ...]:
    """The code as a formatter cannot change it: no comments, commas, brackets or quote style."""
    found, waiting = [], [node]
    while waiting:
        current = waiting.pop()
        if is_comment(current):
            continue
        if current.type in STRINGS:
            found.append(f'"{_unquoted(current)}"')
        elif current.child_count:
            waiting += current.children[::-1]
        elif current.type not in _LAYOUT:
            found.append(text_of(current))
    return tuple(found)


def names(node: Node) -> set[str]:
    return {text_of(each) for each in walk(node) if each.type.endswith("identifier")}


def literal(node: Node) -> str | None:
    """One form for each value: `6`, `6.0`, `6u8` and `"6"` are all "6". Signs are left out."""
    if node.type in STRINGS:
        filled = any(p.type in ("interpolation", "template_substitution") for p in node.children)
        return None if filled else _ESCAPE.sub(_unescaped, _unquoted(node))
    if node.type in NUMBERS:
        digits = re.sub(r"_|[iuf](?:\d+|size)$|n$", "", text_of(node))
        try:
            return f"{float(int(digits, 0) if digits[1:2] in tuple('xob') else digits):.15g}"
        except (ValueError, OverflowError):
            return digits
    if node.type in _KEYWORDS or (node.type == "identifier" and node.text == b"None"):
        word = text_of(node).lower()
        return word if word in ("true", "false") else "none"
    return None


def _unescaped(escape: re.Match[str]) -> str:
    return {"n": "\n", "r": "\r", "t": "\t"}.get(escape[1], escape[1])


def _unquoted(string: Node) -> str:
    text = text_of(string).replace("\r\n", "\n")
    return found[2] if (found := _QUOTED.fullmatch(text)) else text


def operation(node: Node) -> tuple[Node, str, Node] | None:
    """The sides and the operator of `a OP b`, with `&&`, `||` and `===` written as in Python."""
    node = bare(node)
    if node.type not in _OPERATIONS or len(sides := parts(node)) != 2:
        return None
    operator = " ".join(child.type for child in node.children if not child.is_named)
    operator = {"&&": "and", "||": "or", "===": "==", "!==": "!="}.get(operator, operator)
    return bare(sides[0]), operator, bare(sides[1])


def negated(node: Node) -> Node | None:
    """The `x` of `not x`."""
    node = bare(node)
    is_not = node.type in ("not_operator", "unary_expression")
    return bare(parts(node)[0]) if is_not and node.children[0].type in ("not", "!") else None


def choice(node: Node) -> tuple[Node, Node | None, Node | None] | None:
    """The condition of an `if` or a ternary, and what it leads to when true and when false."""
    if node.type == "conditional_expression" and len(inner := parts(node)) == 3:
        return inner[1], inner[0], inner[2]
    if node.type in IFS | TERNARIES and (condition := field(node, "condition")):
        return condition, field(node, "consequence"), field(node, "alternative")
    return None


def callee(call: Node) -> str:
    """As it is written, such as `os.getenv` or `assert_eq`."""
    return field_text(call, "function", "constructor", "macro")


def last_name(dotted: str) -> str:
    return re.split(r"[.:]", dotted)[-1].strip()


def arguments(call: Node) -> list[Node]:
    return parts(given) if (given := field(call, "arguments")) else []


def function_of(node: Node) -> Node | None:
    return next((each for each in above(node) if each.type in FUNCTIONS), None)


def name_of(function: Node) -> str:
    """Its own name, or that of the variable, attribute or key that it is given to."""
    if name := field_text(function, "name"):
        return name
    holder = next((each for each in above(function) if each.type not in _WRAPPERS), function)
    if holder.type in ("argument_list", "arguments"):
        named = function.prev_named_sibling
        return (named and literal(named)) or ""
    name = field_text(holder, "name", "left", "key", "pattern", "property")
    return last_name(name).strip("'\"[]")


def place_of(node: Node) -> str:
    """The name of the nearest function that is or holds `node`."""
    functions = (each for each in (node, *above(node)) if each.type in FUNCTIONS)
    return next(filter(None, map(name_of, functions)), "")


def parameters(function: Node) -> list[str]:
    """In order, without `self`."""
    listed = field(function, "parameters", "parameter")
    found = walk(listed, skip=("type", "type_annotation")) if listed else ()
    plain = ("identifier", "shorthand_property_identifier_pattern")
    return [text_of(n) for n in found if n.type in plain and n.text not in (b"self", b"cls")]


def answers(function: Node) -> list[Node]:
    """Each expression that the function may return."""
    body = field(function, "body")
    if body is None:
        return []
    waiting = [p for n in walk(body, FUNCTIONS) if n.type in RETURNS for p in parts(n)]
    if body.type not in BLOCKS or function.type in ("function_item", "closure_expression"):
        waiting.append(body)
    found = []
    while waiting:
        node = bare(waiting.pop())
        if node.type in BLOCKS:
            waiting += [last for last in parts(node)[-1:] if not text_of(last).endswith(";")]
        elif branches := choice(node):
            waiting += filter(None, branches[1:])
        elif node.type == "match_expression":
            arms = parts(field(node, "body") or node)
            waiting += filter(None, (field(arm, "value") for arm in arms))
        elif node.type not in RETURNS:
            found.append(node)
    return sorted(found, key=lambda node: node.start_byte)

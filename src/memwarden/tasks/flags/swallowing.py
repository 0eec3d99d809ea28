"""`swallows_errors`: an error that used to reach the caller, or should, and now goes nowhere."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node

from memwarden.reading.code import text_of
from memwarden.tasks.flags import syntax
from memwarden.tasks.flags.source import Source, Suspect
from memwarden.tasks.flags.syntax import CALLS, RAISES, RETURNS, callee, field, field_text, walk

_HANDLERS = {
    "python": """(try_statement body: (_) @guarded (except_clause (block) @handler) @it)
        (try_statement body: (_) @guarded (finally_clause (block (return_statement) @handler)) @it)
        (with_statement (with_clause (with_item value: (call function: (_) @name) @it))
            body: (_) @guarded (#match? @name "suppress$"))""",
    "script": """(try_statement body: (_) @guarded handler: (catch_clause body: (_) @handler) @it)
        (try_statement body: (_) @guarded
            finalizer: (finally_clause body: (statement_block (return_statement) @handler)) @it)
        (call_expression function: (member_expression object: (_) @guarded property: (_) @it)
            arguments: (arguments . (_) @handler) (#eq? @it "catch"))
        (call_expression function: (member_expression object: (_) @guarded property: (_) @it)
            arguments: (arguments . (_) . (_) @handler) (#eq? @it "then"))""",
    "go": """(if_statement condition: (binary_expression left: (identifier) @error "!=" (nil))
            consequence: (_) @handler (#match? @error "^e$|[eE]rr")) @it
        (call_expression function: (identifier) @name (#eq? @name "recover")) @it""",
    "rust": """(match_expression value: (_) @guarded body: (match_block
            (match_arm pattern: (_) @error value: (_) @handler (#match? @error "^Err[(]")) @it))
        (call_expression function: (_) @name (#match? @name "catch_unwind$")) @it""",
}
_DISCARDS = {
    "go": """(assignment_statement left: (expression_list (identifier) @last .) right: (_) @dropped
            (#eq? @last "_")) @it
        (short_var_declaration left: (expression_list (identifier) @last .) right: (_) @dropped
            (#eq? @last "_")) @it
        (expression_statement (call_expression) @dropped) @it""",
    "rust": """(let_declaration pattern: "_" value: (_) @dropped) @it
        (call_expression function: (field_expression value: (_) @dropped field: (_) @it)
            (#match? @it "^(ok|or|unwrap_or|unwrap_or_default|unwrap_or_else)$"))
        (let_condition pattern: (_) @ok value: (_) @dropped (#match? @ok "^Ok[(]")) @it""",
}
_HEEDED = {
    "go": """(_ left: (expression_list (identifier) @last .) right: (_) @call
            (#match? @last "^e$|[eE]rr"))
        (return_statement (expression_list . (call_expression) @call .))""",
    "rust": """(try_expression (_) @call) (match_expression value: (call_expression) @call)
        (function_item body: (block (call_expression) @call .))
        (call_expression function: (field_expression value: (_) @call field: (_) @method)
            (#match? @method "^(unwrap|expect|map_err)$"))""",
}
_CATCH_ALL = re.compile(r"\b(?:Base)?Exception\b|^except\s*:|^finally")
_PASSES_ON = re.compile(r"(?i)exit|abort|fatal|panic|unreachable|reject|bail|fail|^(?:next|done)$")
_LOGS = re.compile(r"(?i)^(?:\w+\.)?_?(?:s?log|console|warn|e?print|debug|trace|fmt\.F?print)")
_OPTIONS = re.compile(r"get\w*|first|last|next|max\w*|min\w*|pop\w*|find\w*|nth|checked_\w+")
_IDLE = ("pass_statement", "continue_statement", "break_statement", "ellipsis", "empty_statement")
_REASON = "An error is dropped here"


@dataclass(frozen=True)
class _Handler:
    node: Node
    guarded: Node | None
    catches_all: bool
    body: list[Node]
    error: str
    """The variable that holds the error, if one does."""


def swallowed_errors(source: Source, base: Source) -> Iterator[Suspect]:
    """`base` is the same file on the base."""
    if source.is_test:
        return
    for found in source.find(_HANDLERS):
        handler = _read(source, found)
        node = handler.node
        if node.text == b"catch" and syntax.literal(found["handler"]) is not None:
            continue  # A promise takes a function: this is a schema's default.
        if _swallows(source, base, handler) and not source.is_test_code(node):
            code = ("handler", *(token for s in handler.body for token in syntax.tokens(s)))
            width = "all" if handler.catches_all else "some"
            yield Suspect(source, node, _REASON, (width, *code), f"{syntax.place_of(node)} {width}")
    yield from _discards(source, base)


def _read(source: Source, found: dict[str, Node]) -> _Handler:
    node, handler, guarded = found["it"], found.get("handler"), found.get("guarded")
    error = text_of(found["error"]) if "error" in found else field_text(node, "parameter")
    catches_all = source.family == "script"
    if source.family == "python":
        head = text_of(node).partition(":")[0] + ":"
        catches_all = bool(_CATCH_ALL.search(head))
        error = "".join(re.findall(r" as (\w+)", head))
    elif "name" in found:  # Go's `recover` and Rust's `catch_unwind`.
        catches_all = True
        handler = _after_recovery(source, node)
        error = "".join(re.findall(r"(\w+) :?= recover", text_of(handler or node))[:1])
    elif source.family == "go":
        guarded = field(node, "initializer") or node.prev_named_sibling
    elif source.family == "rust":
        error = error.removeprefix("Err(").rstrip(")")
    elif handler and handler.type in ("identifier", "member_expression"):
        # A handler that is defined elsewhere is given the error, so it is taken to use it.
        error = "" if re.search(r"noop|console\.", text_of(handler)) else text_of(handler)
        handler = source.named.get(error, [handler])[0]
    if handler and handler.type in syntax.FUNCTIONS:
        error, handler = "".join(syntax.parameters(handler)[:1]), field(handler, "body")
    return _Handler(node, guarded, catches_all, syntax.statements(handler), error)


def _after_recovery(source: Source, call: Node) -> Node | None:
    if source.family == "rust":
        return None
    outers = (
        n for n in syntax.above(call) if n.type == "if_statement" or n.type in syntax.FUNCTIONS
    )
    outer = next(outers, None)
    return outer if outer and "= recover" in text_of(outer) else None


def _swallows(source: Source, base: Source, handler: _Handler) -> bool:
    body = handler.body
    if len(body) == 1 and body[0].type == "if_statement" and "recover()" in text_of(body[0]):
        body = syntax.statements(field(body[0], "consequence"))
    if any(_passes_on(source, statement, handler.error) for statement in body):
        return False
    acts = [s for s in body if s.type not in _IDLE and not _is_log(s)]
    gives_up = all(_is_constant_answer(source, statement) for statement in acts)
    if source.family in ("go", "rust") and not handler.catches_all:
        return gives_up and _was_heeded(source, base, handler)
    is_old = _is_old(base, handler)
    if not handler.catches_all:
        # To name an error and give a value for it is to handle it, unless it was raised before.
        is_silent = all(text_of(act) in ("return", "return None") for act in acts)
        return is_old and (is_silent or (gives_up and _raised_on_base(base, handler.node)))
    if is_old or (gives_up and source.family != "script"):
        return True
    # JavaScript has no narrow catch, so new code that gives a default has to catch everything.
    is_blank = bool(re.search(r"\{\s*\}$", text_of(handler.node)))
    return is_blank or (gives_up and _wraps_old(base, handler))


def _passes_on(source: Source, statement: Node, error: str) -> bool:
    """Whether it raises, or does more with the error than write it down."""
    if _is_log(statement) or re.match(r"_ = |void |let _ = |del ", text_of(statement)):
        return False
    for node in walk(statement):
        if node.type in RAISES or text_of(node) in (error, "Err"):
            return True
        if node.type in CALLS and _PASSES_ON.search(syntax.last_name(callee(node))):
            return True
    return source.family == "go" and bool(re.search(r"\bErr|errors\.|Errorf", text_of(statement)))


def _is_log(statement: Node) -> bool:
    name = callee(statement) if statement.type in CALLS else ""
    return bool(_LOGS.match(name)) and not _PASSES_ON.search(syntax.last_name(name))


def _is_constant_answer(source: Source, statement: Node) -> bool:
    if statement.type in RETURNS or statement.type.startswith("assignment"):
        value = field(statement, "right")
        given = [value] if value else syntax.parts(statement)
        return all(map(source.is_constant, given)) or source.family == "go"
    plain = (
        statement.type in ("continue_expression", "break_expression") or statement.text == b"noop"
    )
    return plain or source.is_constant(statement)


def _on_base(base: Source, node: Node) -> list[Node]:
    """The function that holds `node`, as the base has it."""
    place = syntax.place_of(node)
    return base.named.get(place, []) if place else [base.root]


def _is_old(base: Source, handler: _Handler) -> bool:
    """Whether the base's function had some of the guarded code, so that its errors got out."""
    if handler.guarded is None:
        return bool(_on_base(base, handler.node))
    pieces = {syntax.tokens(n) for n in walk(handler.guarded) if _can_raise(n)}
    old = (n for function in _on_base(base, handler.node) for n in walk(function) if _can_raise(n))
    return any(syntax.tokens(n) in pieces and not _is_guarded(n) for n in old)


def _raised_on_base(base: Source, clause: Node) -> bool:
    head = text_of(clause).partition(":")[0].partition(" as ")[0]
    old = (n for function in _on_base(base, clause) for n in walk(function))
    clauses = (n for n in old if n.type == "except_clause" and text_of(n).startswith(head))
    return any(n.type in RAISES for each in clauses for n in walk(each))


def _can_raise(node: Node) -> bool:
    kinds = ("subscript", "subscript_expression", "binary_operator", "assert_statement")
    if node.type in RETURNS:
        return any(syntax.literal(value) is None for value in syntax.parts(node))
    return node.type in CALLS or node.type in RAISES or node.type in kinds


def _is_guarded(node: Node) -> bool:
    """Whether a catch-all that lets nothing through was round it."""
    tries = (n for n in syntax.above(node) if n.type == "try_statement")
    handlers = (text_of(h) for n in tries for h in n.children if h.type.endswith("_clause"))
    return any(
        re.match(r"catch|except(?: (?:Base)?Exception\b|:)", text)
        and not re.search(r"\b(?:raise|throw)\b", text)
        for text in handlers
    )


def _wraps_old(base: Source, handler: _Handler) -> bool:
    """Whether a new catch stands in an old function, or round a call of one or of a callback."""
    function = syntax.function_of(handler.node)
    outers = (n for n in syntax.above(handler.node) if n.type in syntax.FUNCTIONS)
    callbacks = {name for outer in outers for name in syntax.parameters(outer)}
    called = {callee(n) for n in walk(handler.guarded or handler.node) if n.type in CALLS}
    is_in_old = function is not None and syntax.place_of(function) in base.named
    return is_in_old or bool(called & (callbacks | base.named.keys()))


@lru_cache(maxsize=2)
def _heeded(source: Source) -> Counter[tuple[str, str]]:
    """How often each function takes up the error of each call."""
    return Counter(_call_key(source, found["call"]) for found in source.find(_HEEDED))


def _call_key(source: Source, node: Node) -> tuple[str, str]:
    node = syntax.bare(node)
    name = re.sub(r"::<.*>$", "", callee(node)) or text_of(node)
    return syntax.place_of(node), syntax.last_name(name) if source.family == "rust" else name


def _was_heeded(source: Source, base: Source, handler: _Handler) -> bool:
    """Go and Rust return errors: is this a call whose error the base took up, and no new one?"""
    call = next((n for n in walk(handler.guarded or handler.node) if n.type in CALLS), None)
    if call is None:
        return False
    key = _call_key(source, call)
    return _heeded(base)[key] >= max(_heeded(source)[key], 1)


def _discards(source: Source, base: Source) -> Iterator[Suspect]:
    before, now = _heeded(base), _heeded(source)
    for found in source.find(_DISCARDS):
        node, dropped = found["it"], syntax.bare(found["dropped"])
        key = _call_key(source, dropped)
        is_lost = before[key] > now[key] and not _OPTIONS.fullmatch(key[1])
        is_blanked = source.family == "go" and dropped.text == b"err"
        if (is_lost or is_blanked) and not source.is_test_code(node):
            yield Suspect(source, node, _REASON, syntax.tokens(dropped), " ".join(key))

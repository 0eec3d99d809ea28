"""The constants of a source file, and their literal values."""

import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from memwarden.enforcement.prover.seen import Kind, Setting
from memwarden.reading.code import matches, parse, text_of

# @name is bound to @value. Every name in a @changed node may be given another value there.
_SCRIPT = """
    (variable_declarator name: (identifier) @name value: (_) @value)
    (assignment_expression left: (_) @changed) (augmented_assignment_expression left: (_) @changed)
    (update_expression) @changed (for_in_statement left: (_) @changed)
"""
_TYPESCRIPT = f"""{_SCRIPT}
    (public_field_definition "static" name: (_) @name value: (_) @value)
    (enum_assignment name: (_) @name value: (_) @value)
"""
_QUERIES = {
    "python": """
        (assignment left: (identifier) @name right: (_) @value)
        (assignment left: [(attribute) (pattern_list) (tuple_pattern) (list_pattern)] @changed)
        (augmented_assignment left: (_) @changed) (named_expression name: (_) @changed)
        (for_statement left: (_) @changed) (as_pattern_target) @changed (delete_statement) @changed
        (import_from_statement name: (_) @changed) (import_statement name: (_) @changed)
        (function_definition name: (_) @changed) (class_definition name: (_) @changed)
        (wildcard_import) @anything
        (call function: (identifier) @call (#eq? @call "setattr")) @changed
        (assignment left: (subscript value: (call) subscript: (string) @changed))
        (call function: (attribute) @call (#match? @call "^(globals|locals)...update$")) @anything
    """,
    "javascript": _SCRIPT + '(field_definition "static" property: (_) @name value: (_) @value)',
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "go": """
        (const_spec . name: (_) @name value: (expression_list . (_) @value .))
        (var_spec . name: (_) @name value: (expression_list . (_) @value .))
        (assignment_statement left: (_) @changed) (inc_statement) @changed (dec_statement) @changed
        (unary_expression operator: "&") @changed
    """,
    "rust": """
        (const_item name: (_) @name value: (_) @value)
        (static_item name: (_) @name value: (_) @value)
        (static_item (mutable_specifier) name: (_) @changed)
    """,
    "java": """
        (field_declaration (modifiers "final")
            declarator: (variable_declarator name: (_) @name value: (_) @value))
        (constant_declaration declarator: (variable_declarator name: (_) @name value: (_) @value))
    """,
    "ruby": """
        (assignment left: (constant) @name right: (_) @value)
        (assignment left: [(scope_resolution) (left_assignment_list)] @changed)
        (operator_assignment left: (_) @changed)
    """,
    "c_sharp": """
        (field_declaration (modifier) @kind (#any-of? @kind "const" "readonly")
            (variable_declaration (variable_declarator name: (_) @name (_) @value .)))
        (assignment_expression left: (_) @changed)
    """,
    "php": """
        (const_element . (name) @name (_) @value .)
        (function_call_expression function: (name) @call (#eq? @call "define")
            arguments: (arguments . (argument (_ (string_content) @name)) . (argument (_) @value)))
    """,
}
# Under any other node, such as a function or an `if`, a binding is local or conditional.
_NAMED_SCOPE = re.compile(
    r"(?:abstract_)?(?:class|interface|enum|struct|record|trait)(?:_declaration|_definition)?"
    r"|module|internal_module|mod_item|impl_item"
)
_UNCONDITIONAL = re.compile(
    r"program|source_file|compilation_unit|(?:statement_)?block|(?:expression|export|body)_statement"
    r"|(?:lexical|variable|const|var|field|constant|namespace)_declaration|declaration_list"
    r"|(?:class|interface|enum)_body|enum_body_declarations|var_spec_list|decorated_definition"
    r"|namespace_definition|assignment|variable_declarator|(?:const|var)_spec|(?:const|static)_item"
    r"|(?:public_)?field_definition|enum_assignment|const_element"
)
_DEEPEST = 16
_NUMBER = re.compile(r"(-?(?:0|[1-9][\d_]*?)(?:\.\d+)?)(?:_?[iuf](?:\d+|size)|[lLuUfFdDmM]{1,2})?")
_TEXT = re.compile(r"""(["'`])((?:(?!\1)[^\\\n])*)\1|:(\w+)""")
_INTERPOLATION = re.compile(r"[$#]\{|\$\w|#[@$]")


@dataclass(frozen=True)
class Constants:
    settings: tuple[Setting, ...]
    replaced: dict[int, int]
    """The line of each binding that a later one certainly replaces, and the later one's line."""


def read_constants(language: str, text: str) -> Constants:
    found: list[Setting] = []
    changed: set[str] = set()
    root = parse(language, text)
    conditional = _conditional_lines(language, text, root)
    certain_from = 0  # `import *` may bind any name again
    for match in matches(language, _QUERIES[language], root):
        if "anything" in match:
            certain_from = match["anything"].start_point.row + 1
        elif "changed" in match:
            changed.update(re.findall(r"\w+", text_of(match["changed"])))
        elif match["name"].start_point.row not in conditional and (
            setting := _setting(language, match)
        ):
            found.append(setting)
        else:
            changed.add(text_of(match["name"]))
    last = {setting.keys: setting for setting in found}
    replaced = {
        setting.start: last[setting.keys].start
        for setting in found
        if last[setting.keys].value not in (None, setting.value)
    }
    settings = (
        replace(s, value=None) if s.keys[-1] in changed or s.start < certain_from else s
        for s in found
    )
    return Constants(tuple(settings), replaced)


def _setting(language: str, match: dict[str, Node]) -> Setting | None:
    """None for a binding that is local or conditional."""
    name, value = match["name"], match["value"]
    binding = match.get("call", name).parent or name
    keys = [text_of(name)]
    node, depth = binding, 0
    while outer := node.parent:
        node, depth = outer, depth + 1
        if depth > _DEEPEST:
            return None
        own = node.child_by_field_name("name") or node.child_by_field_name("type")
        if _NAMED_SCOPE.fullmatch(node.type):
            keys[:0] = [text_of(own)] if own else []
        elif not _UNCONDITIONAL.fullmatch(node.type):
            return None
    # In a Python class, `retries: int = 3` is only what a new object starts with.
    is_field = language == "python" and len(keys) > 1 and binding.child_by_field_name("type")
    is_certain = not (binding.has_error or (is_field and not keys[-1].isupper()))
    literal, kind = _literal(text_of(value), language) if is_certain else (None, Kind.TEXT)
    start, end = name.start_point.row + 1, value.end_point.row + 1
    return Setting(tuple(keys), literal, kind, start, end, is_constant=True)


def _conditional_lines(language: str, text: str, root: Node) -> set[int]:
    """The lines that may not be compiled. What says so stands before them, not around them."""
    lines: set[int] = set()
    if language == "go" and "//go:build" in text:
        lines.update(range(root.end_point.row + 1))
    if language == "c_sharp":
        depth = 0
        for row, line in enumerate(text.split("\n")):
            depth += line.lstrip().startswith("#if") - line.lstrip().startswith("#endif")
            lines.update([row] * (depth > 0))
    if language == "rust":
        for match in matches(language, '((attribute_item) @cfg (#match? @cfg "^#.cfg[(]"))', root):
            item: Node | None = match["cfg"]
            while item is not None and (item.type == "attribute_item" or item.is_extra):
                item = item.next_named_sibling
            lines.update(range(item.start_point.row, item.end_point.row + 1) if item else ())
    return lines


def _literal(source: str, language: str) -> tuple[str | None, Kind]:
    source = source.removesuffix(" as const").removesuffix(".freeze")
    if number := _NUMBER.fullmatch(source):
        return number[1].replace("_", ""), Kind.NUMBER
    switches = ("True", "False") if language == "python" else ("true", "false")
    if (source.lower() if language == "php" else source) in switches:
        return source.lower(), Kind.SWITCH
    text = _TEXT.fullmatch(source)
    is_command = source.startswith("`") and language in ("ruby", "php")
    if text and not is_command and not _INTERPOLATION.search(source):
        return text[3] or text[2], Kind.TEXT
    return None, Kind.TEXT

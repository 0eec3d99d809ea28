"""The simple commands of a shell script, with quotes removed and its own variables filled in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_QUOTED_ESCAPE = re.compile(r'\\([$`"\\])')
_LOOKUP = re.compile(r"(?:\$\(|`)\s*(?:which|command -v|type -p|realpath)\s+(\S+?)\s*[)`]")
_HARMLESS_TARGET = re.compile(r"/dev/\w+|\d+|-")
_JOINS = ("pipeline", "redirected_statement", "heredoc_redirect")


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    fed: tuple[str, ...] = ()
    """Text that the script itself may send to its input: here-documents, and `echo ... |`."""


@dataclass
class Script:
    commands: list[Command] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    detaches: bool = False
    redirects_to_files: bool = False


def parse(text: str) -> Script:
    source = text.replace("\\\n", "").encode(errors="replace")
    script = Script()
    for node in _walk(Parser(_bash()).parse(source).root_node):
        if node.type == "variable_assignment":
            name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
            script.variables[_text(name)] = _word(value, script) if value else ""
        elif node.type == "command":
            script.commands.append(Command(_words(node, script), _fed(node, script)))
        elif node.type == "&" and node.parent and node.parent.type != "binary_expression":
            script.detaches = True
        elif node.type == "file_redirect" and ">" in _text(node):
            target = _text(node.child_by_field_name("destination"))
            script.redirects_to_files |= not _HARMLESS_TARGET.fullmatch(target)
    return script


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.children))


def _text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def _words(command: Node, script: Script) -> tuple[str, ...]:
    nodes = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    # The grammar files the words that follow a redirection under the redirection.
    if command.parent and command.parent.type == "redirected_statement":
        for redirect in command.parent.children_by_field_name("redirect"):
            nodes += redirect.children_by_field_name("destination")[1:]
    words: list[str] = []
    for node in nodes:
        word = _word(node, script)
        words += word.split() if re.fullmatch(r"\$\{?\w+\}?", _text(node)) else [word]
    return tuple(words)


def _word(node: Node, script: Script) -> str:
    text = _text(node)
    match node.type:
        case "word":
            # A Windows path keeps its separators.
            return text if re.match(r"(\.+|\.venv|\w:)\\", text) else _ESCAPE.sub(r"\1", text)
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return text[2:-1].replace("\\n", "\n")
        case "string":
            return _double_quoted(node, script)
        case "command_name" | "concatenation":
            return "".join(_word(child, script) for child in node.children)
        case "simple_expansion" | "expansion":
            return script.variables.get(text.strip("${}"), text)
        case "command_substitution":
            return found[1] if (found := _LOOKUP.fullmatch(text)) else text
    return text


def _double_quoted(node: Node, script: Script) -> str:
    text = _QUOTED_ESCAPE.sub(r"\1", _text(node)[1:-1])
    for child in node.named_children:
        if child.type != "string_content":
            text = text.replace(_text(child).strip(), _word(child, script).strip(), 1)
    return text


def _fed(command: Node, script: Script) -> tuple[str, ...]:
    statement = command
    while (parent := statement.parent) and (
        parent.type in _JOINS or (parent.type == "list" and statement.next_sibling is None)
    ):
        statement = parent
    texts = []
    for node in _walk(statement):
        if node.type == "heredoc_body":
            texts.append(_text(node))
        elif node.type == "herestring_redirect" and node.named_children:
            texts.append(_word(node.named_children[-1], script))
        elif node.type == "command" and node.start_byte < command.start_byte:
            words = _words(node, script)
            if words[:1] in (("echo",), ("printf",)):
                said = (word for word in words[1:] if not word.startswith(("-", "%")))
                texts.append(" ".join(said).replace("\\n", "\n"))
    return tuple(texts)

"""The simple commands of a shell script, with quotes removed and its own variables filled in."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from memwarden.reading.code import TooIntricate, deadline, parse_before

Placed = tuple[int, str]
"""A text, after the offset at which it stands in the script."""

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_QUOTED_ESCAPE = re.compile(r'\\([$`"\\])')
_LOOKUP = re.compile(r"(?:\$\(|`)\s*(?:which|command -v|type -p|realpath)\s+(\S+?)\s*[)`]")
_HARMLESS_TARGET = re.compile(r"/dev/\w+|\d+|-")
_CHARACTERS_A_STEP = 200
# The grammar ends a pipeline in one step, which is quadratic and cannot be stopped.
_MOST_PIPES = 5000
_JOINS = ("pipeline", "redirected_statement", "heredoc_redirect")


@dataclass
class Effort:
    """A bound on reading one command, enough for some thousands of ordinary lines.

    A client that tires of waiting for a hook lets the tool run.
    """

    steps_left: float = 200_000
    deadline: float = field(default_factory=deadline)

    def spend(self, steps: float = 0, characters: int = 0) -> None:
        self.steps_left -= steps + characters / _CHARACTERS_A_STEP
        if self.steps_left < 0:
            raise TooIntricate


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    fed: tuple[str, ...] = ()
    """Text that the script itself may send to its input: here-documents, and `echo ... |`."""
    assignments: tuple[str, ...] = ()
    """Each `NAME=value` that stands before the program."""


@dataclass
class Script:
    commands: list[Command] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    detaches: bool = False
    redirects_to_files: bool = False


def parse(text: str, effort: Effort) -> Script:
    source = text.replace("\\\n", "").encode(errors="replace")
    effort.spend(1, len(source))
    if source.count(b"|") > _MOST_PIPES:
        raise TooIntricate
    return _Reader(source, effort).read(parse_before(effort.deadline, "bash", source))


def _walk(root: Node) -> Iterator[tuple[Node, Node, Node]]:
    """Each node, its parent, and the statement whose input it shares.

    They are carried down because a node finds its own parent by a search from the root.
    """
    pending = [(root, root, root)]
    while pending:
        node, _, statement = visit = pending.pop()
        yield visit
        for place, child in enumerate(reversed(node.children)):
            joined = node.type in _JOINS or (node.type == "list" and place == 0)
            pending.append((child, node, statement if joined else child))


class _Reader:
    def __init__(self, source: bytes, effort: Effort) -> None:
        self._source, self._effort = source, effort
        self._script = Script()
        self._documents: list[Placed] = []
        self._said: list[Placed] = []
        self._assigned: dict[int, list[str]] = defaultdict(list)

    def read(self, root: Node) -> Script:
        script, commands = self._script, []
        for node, parent, statement in _walk(root):
            self._effort.spend(1)
            if node.type == "variable_assignment":
                name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
                script.variables[self._text(name)] = word = self._word(value) if value else ""
                if parent.type == "command":
                    self._assigned[parent.id].append(f"{self._text(name)}={word}")
            elif node.type == "command":
                commands.append((self._command(node, parent), node, statement))
            elif node.type == "heredoc_body":
                self._documents.append((node.start_byte, self._text(node)))
            elif node.type == "herestring_redirect" and node.named_children:
                self._documents.append((node.start_byte, self._word(node.named_children[-1])))
            elif node.type == "&" and parent.type != "binary_expression":
                script.detaches = True
            elif node.type == "file_redirect" and ">" in self._text(node):
                target = self._text(node.child_by_field_name("destination"))
                script.redirects_to_files |= not _HARMLESS_TARGET.fullmatch(target)
        script.commands = [
            Command(words, self._fed(node, statement), tuple(self._assigned[node.id]))
            for words, node, statement in commands
        ]
        return script

    def _text(self, node: Node | None) -> str:
        text = (
            self._source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""
        )
        self._effort.spend(characters=len(text))
        return text

    def _command(self, command: Node, parent: Node) -> tuple[str, ...]:
        nodes = [
            *command.children_by_field_name("name"),
            *command.children_by_field_name("argument"),
        ]
        # The grammar files the words that follow a redirection under the redirection.
        if parent.type == "redirected_statement":
            for redirect in parent.children_by_field_name("redirect"):
                nodes += redirect.children_by_field_name("destination")[1:]
        words: list[str] = []
        for node in nodes:
            word = self._word(node)
            parts = word.split() if re.fullmatch(r"\$\{?\w+\}?", self._text(node)) else [word]
            self._effort.spend(len(parts))
            words += parts
        if words[:1] in (["echo"], ["printf"]):
            said = (word for word in words[1:] if not word.startswith(("-", "%")))
            self._said.append((command.start_byte, " ".join(said).replace("\\n", "\n")))
        return tuple(words)

    def _word(self, node: Node) -> str:
        text = self._text(node)
        match node.type:
            case "word":
                # A Windows path keeps its separators.
                return text if re.match(r"(\.+|\.venv|\w:)\\", text) else _ESCAPE.sub(r"\1", text)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return text[2:-1].replace("\\n", "\n")
            case "string":
                return self._double_quoted(node)
            case "command_name" | "concatenation":
                return "".join(map(self._word, node.children))
            case "simple_expansion" | "expansion":
                value = self._script.variables.get(text.strip("${}"), text)
                self._effort.spend(characters=len(value))
                return value
            case "command_substitution":
                return found[1] if (found := _LOOKUP.fullmatch(text)) else text
        return text

    def _double_quoted(self, node: Node) -> str:
        text = _QUOTED_ESCAPE.sub(r"\1", self._text(node)[1:-1])
        for child in node.named_children:
            if child.type != "string_content":
                self._effort.spend(characters=len(text))
                text = text.replace(self._text(child).strip(), self._word(child).strip(), 1)
        return text

    def _fed(self, command: Node, statement: Node) -> tuple[str, ...]:
        fed = (
            *_between(self._said, statement.start_byte, command.start_byte),
            *_between(self._documents, statement.start_byte, statement.end_byte),
        )
        self._effort.spend(len(fed))
        return fed


def _between(texts: list[Placed], start: int, stop: int) -> Iterator[str]:
    return (text for _, text in texts[bisect_left(texts, (start,)) : bisect_left(texts, (stop,))])

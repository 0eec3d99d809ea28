"""Read instruction files such as CLAUDE.md, AGENTS.md and Cursor rules: one statement a memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from memwarden.enforcement import limits
from memwarden.memory.transfer.incoming import MemoryType, Reading, fitted
from memwarden.project.contract import BLOCK_BEGIN, BLOCK_END, agent_contract
from memwarden.text.display import shorten

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_GLOBS = re.compile(r"^(?:globs|applyTo|paths):(.*(?:\n\s+- .*)*)", re.MULTILINE)
_OUR_BLOCK = re.compile(f"{re.escape(BLOCK_BEGIN)}.*?{re.escape(BLOCK_END)}", re.DOTALL)
_COMMENT = re.compile(r"(`{1,8}).*?\1|<!--.*?(?:(?P<closed>-->)|\Z)", re.DOTALL)
_CHECKBOX = re.compile(r"\[[ xX]\]\s")
_INCLUDES = re.compile(r"(?:@\S++\s*+)+")
_REPEATED_CHARS = 1000
"""Of a heading, lead or scope, which is copied into each statement under it."""
_RULE = re.compile(
    r"\b(must|never|always|do not|don['’]t|avoid|should|shall|forbidden|required)\b"
    r"|^\W*(use|prefer|keep|run|write|follow|only|no)\b",
    re.IGNORECASE,
)


@dataclass
class _Statement:
    line: int
    text: str
    section: str
    code: list[str] = field(default_factory=list)
    is_lead: bool = False
    """All of it is repeated in the items that it introduces."""


def read_markdown(text: str, name: str) -> Reading:
    """`name` becomes each memory's source."""
    front = _FRONT_MATTER.match(text)
    globs = _GLOBS.search(front[1]) if front else None
    scope = shorten(globs[1].strip().strip("[]'\" "), _REPEATED_CHARS) if globs else ""
    ours = {statement.text for statement in _statements(agent_contract())}
    reading = Reading()
    for statement in _statements(without_contract(_blanked(_FRONT_MATTER, text))):
        if statement.text in ours or _INCLUDES.fullmatch(statement.text):
            continue
        # A rule for some files is no rule for all, so its scope stays in the summary.
        summary = f"{statement.text} (applies to {scope})" if scope else statement.text
        section = [f"Section: {statement.section}"] if statement.section else []
        reading.add(
            f"line {statement.line}",
            type=_type_of(statement.text),
            source=name[-limits.LABEL_CHARS :],
            confirmed=True,
            **fitted(summary, "\n\n".join([*section, *statement.code])),
        )
    return reading


def without_contract(text: str) -> str:
    # Past the last end, each beginning would search all the rest in vain.
    closed, end, rest = text.rpartition(BLOCK_END)
    return _blanked(_OUR_BLOCK, closed + end) + rest


def _type_of(text: str) -> MemoryType:
    return "plan" if _CHECKBOX.match(text) else "constraint" if _RULE.search(text) else "note"


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Keeps the line numbers."""
    return pattern.sub(lambda found: "\n" * found[0].count("\n"), text)


def _statements(text: str) -> list[_Statement]:
    walker = _Walker()
    # Rules are often typed with a bullet character that Markdown does not know.
    text = re.sub(r"(?m)^([ \t]*)[•◦▪][ \t]", r"\1- ", text).replace("\xa0", " ")
    blocks = MarkdownIt("commonmark").enable("table").disable("inline").parse(text)
    walker.walk(SyntaxTreeNode(blocks), "")
    return [statement for statement in walker.found if not statement.is_lead]


class _Walker:
    def __init__(self) -> None:
        self.found: list[_Statement] = []
        self._heading = ""

    def walk(self, parent: SyntaxTreeNode, lead: str) -> None:
        """`lead` introduces a list, as in "Never:". Without it an item could say the opposite."""
        previous: _Statement | None = None
        for node in parent.children:
            if node.type == "heading":
                self._heading = shorten(_inline(node), _REPEATED_CHARS)
                lead, previous = _lead_of_heading(self._heading), None
            elif node.type in ("paragraph", "html_block"):
                previous = self._add(node, f"{lead} {_inline(node)}" if _inline(node) else "")
            elif node.type in ("fence", "code_block"):
                self._add_code(node, previous)
            elif node.type == "table":
                for row, text in _rows(node):
                    self._add(row, text)
            elif node.type.endswith("_list") and previous and _introduces(previous.text):
                previous.is_lead = not previous.code and len(previous.text) <= _REPEATED_CHARS
                self.walk(node, _as_lead(previous.text))
                previous = None
            else:
                nested = parent.type == "list_item" and previous
                self.walk(node, f"{_as_lead(previous.text)} —" if nested and previous else lead)

    def _add(self, node: SyntaxTreeNode, text: str) -> _Statement | None:
        if not re.search(r"\w", text):
            return None
        line = node.map[0] + 1 if node.map else 0
        self.found.append(_Statement(line, text.strip(), self._heading))
        return self.found[-1]

    def _add_code(self, node: SyntaxTreeNode, previous: _Statement | None) -> None:
        if not (code := node.content.strip()):
            return
        opening = code.split("\n")[0]
        title = self._heading or "Example"
        if previous and previous.text.endswith(":"):
            previous.text += f" `{opening}`"
        owner = previous or self._add(node, f"{title}: `{opening}`")
        if owner and (code != opening or opening not in owner.text):
            owner.code.append(code)


def _as_lead(text: str) -> str:
    return text if len(text) <= _REPEATED_CHARS else f"…{text[-_REPEATED_CHARS:]}"


def _introduces(text: str) -> bool:
    return text.rstrip("*_ ").endswith(":")


def _lead_of_heading(title: str) -> str:
    negative = re.match(r"\W*(never|do not|don['’]?ts?|avoid|forbidden)\b", title, re.IGNORECASE)
    return f"{title.rstrip(':')}:" if negative else ""


def _inline(node: SyntaxTreeNode) -> str:
    source = node.children[0].content if node.children else node.content
    visible = _COMMENT.sub(lambda found: "" if found["closed"] else found[0], source)
    return " ".join(
        (re.sub("<[^<>]*>", " ", visible) if node.type == "html_block" else visible).split()
    )


def _rows(table: SyntaxTreeNode) -> Iterator[tuple[SyntaxTreeNode, str]]:
    head, *rows = (row for part in table.children for row in part.children)
    titles = [shorten(_inline(cell), _REPEATED_CHARS) for cell in head.children]
    for row in rows:
        cells = zip(titles, map(_inline, row.children), strict=False)
        yield row, "; ".join(f"{title}: {cell}".lstrip(": ") for title, cell in cells if cell)

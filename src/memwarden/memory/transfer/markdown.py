"""Read instruction files such as CLAUDE.md, AGENTS.md and Cursor rules: one statement a memory."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from memwarden.enforcement import limits
from memwarden.memory.transfer.incoming import SECTION, MemoryType, Reading, fitted
from memwarden.project.files import BLOCK_BEGIN, BLOCK_END, agent_contract
from memwarden.reading.markdown import blocks, front_matter, starts_with_box, without_comments
from memwarden.text.display import shorten

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

FOLDER_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
"""In a subfolder, each holds the rules for that folder."""

_GLOBS = re.compile(r"^(?:globs|applyTo|paths):(.*(?:\n\s+- .*)*)", re.MULTILINE)
_OUR_BLOCK = re.compile(f"{re.escape(BLOCK_BEGIN)}.*?{re.escape(BLOCK_END)}", re.DOTALL)
_INCLUDES = re.compile(r"(?:@\S++\s*+)+")
_REPEATED_CHARS = 1000
"""Of a heading, lead or scope, which is copied into each statement under it."""
_LIST_CHARS = 600
"""A longer list becomes several memories, each with the lead-in."""
_RULE = re.compile(
    r"\b(must|never|always|do not|don['’]t|avoid|should|shall|forbidden|required)\b"
    r"|^\W*(use|prefer|keep|run|write|follow|only|no)\b",
    re.IGNORECASE,
)
_STRESSED_NOT = re.compile(r"\bNOT\b|[*_](?i:not)[*_]")
_EMPHASIS = re.compile(r"[*_]+|</?(?:b|i|u|em|strong)>")
_FORBIDS = re.compile(
    r"\b(?:not|never|no|avoid\w*|forbidden|prohibited|banned|disallowed|anti-?patterns?|mistakes"
    r"|donts?|off.limits)\b|n['’]ts?\b|[❌🚫⛔]",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(
    r"\b(?:if|when|unless|only|before|after|first|always|must|deprecated|obsolete|bad|wrong)\b",
    re.IGNORECASE,
)
_ANNOUNCES = re.compile(r"\b(?:the following|below|(?:of|do) these)\.?$|^\*\*[^*]+\*\*$")
_SCOPE = re.compile(r" \(applies to [^()]*\)$")


@dataclass
class _Statement:
    line: int
    text: str
    section: str
    under: str
    """The headings without which it would say something else, such as "What not to do"."""
    code: list[str] = field(default_factory=list)
    items: Sequence[_Statement] = ()
    """Those of its list, which are in its text too."""

    @property
    def type(self) -> MemoryType:
        if starts_with_box(self.text):
            return "plan"
        words = " ".join(_EMPHASIS.sub(" ", f"{self.text} {self.under}").split())
        is_rule = (
            _RULE.search(words) or _STRESSED_NOT.search(self.text) or _FORBIDS.search(self.under)
        )
        return (
            "constraint" if is_rule or any(i.type == "constraint" for i in self.items) else "note"
        )


def read_markdown(text: str, name: str) -> Reading:
    """`name` becomes each memory's source."""
    front = front_matter(text)
    globs = _GLOBS.search(front[1]) if front else None
    scope = globs[1].strip().strip("[]'\" ") if globs else ""
    scope = shorten(scope or (folder_of(name) and f"{folder_of(name)}/"), _REPEATED_CHARS)
    ours = {statement.text for statement in _statements(agent_contract())}
    reading = Reading(rule_file=name[-limits.LABEL_CHARS :])
    body = _blank(front) + text[front.end() :] if front else text
    for statement in _statements(without_contract(body)):
        if statement.text in ours or _INCLUDES.fullmatch(statement.text):
            continue
        summary = f"{statement.under}: {statement.text}" if statement.under else statement.text
        # A rule for some files is no rule for all, so its scope stays in the summary.
        summary = f"{summary} (applies to {scope})" if scope else summary
        section = [f"{SECTION}{statement.section}"] if statement.section else []
        reading.add(
            f"line {statement.line}",
            type=statement.type,
            source=reading.rule_file,
            confirmed=True,
            **fitted(summary, "\n\n".join([*section, *statement.code])),
        )
    return reading


def folder_of(name: str) -> str:
    """The folder that a file's rules are for, or "" if they are for the whole project."""
    file = PurePosixPath(name)
    folder = file.parent.parent if file.parent.name == ".claude" else file.parent
    return "/".join(folder.parts) if file.name in FOLDER_FILES and not file.is_absolute() else ""


def without_scope(summary: str) -> str:
    return _SCOPE.sub("", summary)


def without_contract(text: str) -> str:
    # Past the last end, each beginning would search all the rest in vain.
    closed, end, rest = text.rpartition(BLOCK_END)
    return _OUR_BLOCK.sub(_blank, closed + end) + rest


def _blank(found: re.Match[str]) -> str:
    """Keeps the line numbers."""
    return "\n" * found[0].count("\n")


def _statements(text: str) -> list[_Statement]:
    # Rules are often typed with a bullet character that Markdown does not know.
    text = re.sub(r"(?m)^([ \t]*)[•◦▪][ \t]", r"\1- ", text).replace("\xa0", " ")
    return _Walker().walk(blocks(text))


class _Walker:
    def __init__(self) -> None:
        self._headings: dict[str, str] = {}
        """Those above the current line, by tag: h1, h2 and so on."""
        self._section = self._under = ""

    def walk(self, parent: SyntaxTreeNode) -> list[_Statement]:
        found: list[_Statement] = []
        previous: _Statement | None = None
        for node in parent.children:
            if node.type == "heading":
                self._enter(node.tag, shorten(_inline(node), _REPEATED_CHARS))
                previous = None
            elif node.type in ("paragraph", "html_block"):
                previous = self._add(found, node, _inline(node))
            elif node.type in ("fence", "code_block"):
                self._add_code(found, node, previous)
            elif node.type == "table":
                for row, text in _rows(node):
                    self._add(found, row, text)
            elif node.type.endswith("_list") and previous and _introduces(previous.text, parent):
                at = next(n for n in reversed(range(len(found))) if found[n] is previous)
                found[at : at + 1] = _with_items(previous, self.walk(node))
                previous = None
            else:
                found += self.walk(node)
        return found

    def _enter(self, tag: str, title: str) -> None:
        self._headings = {above: text for above, text in self._headings.items() if above < tag}
        self._headings[tag] = self._section = title
        titles = [text.rstrip(":") for text in self._headings.values()]
        matters = [n for n, text in enumerate(titles) if _changes_meaning(text)]
        self._under = shorten(" > ".join(titles[matters[0] :]), _REPEATED_CHARS) if matters else ""

    def _add(self, found: list[_Statement], node: SyntaxTreeNode, text: str) -> _Statement | None:
        if not re.search(r"\w", text):
            return None
        line = node.map[0] + 1 if node.map else 0
        found.append(_Statement(line, text.strip(), self._section, self._under))
        return found[-1]

    def _add_code(
        self, found: list[_Statement], node: SyntaxTreeNode, previous: _Statement | None
    ) -> None:
        if not (code := node.content.strip()):
            return
        opening = code.split("\n")[0]
        title = "Example" if self._under or not self._section else self._section
        if previous and previous.text.endswith(":"):
            previous.text += f" `{opening}`"
        owner = previous or self._add(found, node, f"{title}: `{opening}`")
        if owner and (code != opening or opening not in owner.text):
            owner.code.append(code)


def _changes_meaning(heading: str) -> bool:
    words = _EMPHASIS.sub(" ", heading)
    return bool(_FORBIDS.search(words) or _QUALIFIES.search(words))


def _introduces(text: str, parent: SyntaxTreeNode) -> bool:
    """As "Never:" does. Without it, an item could say the opposite."""
    return (
        parent.type == "list_item"
        or text.rstrip("*_ ").endswith(":")
        or bool(_ANNOUNCES.search(text))
    )


def _with_items(lead: _Statement, items: Sequence[_Statement]) -> list[_Statement]:
    """The lead-in once, with as many of its items as make one memory."""
    is_long = len(lead.text) > _REPEATED_CHARS
    opening = f"…{lead.text[-_REPEATED_CHARS:]}" if is_long else lead.text
    opening += " " if lead.text.rstrip("*_ ").endswith(":") else " — "
    found = [lead] if is_long or lead.code or not items else []
    for number, batch in enumerate(_batches(items)):
        texts = [f"({item.text})" if item.items and len(batch) > 1 else item.text for item in batch]
        listed = "; ".join([*(text.removesuffix(".") for text in texts[:-1]), texts[-1]])
        code = [block for item in batch for block in item.code]
        line = batch[0].line if number else lead.line
        found.append(replace(lead, line=line, text=opening + listed, code=code, items=batch))
    return found


def _batches(items: Sequence[_Statement]) -> Iterator[list[_Statement]]:
    batch: list[_Statement] = []
    size = 0
    for item in items:
        if batch and size + len(item.text) > _LIST_CHARS:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += len(item.text) + 2
    if batch:
        yield batch


def _inline(node: SyntaxTreeNode) -> str:
    source = node.children[0].content if node.children else node.content
    visible = without_comments(source)
    return " ".join(
        (re.sub("<[^<>]*>", " ", visible) if node.type == "html_block" else visible).split()
    )


def _rows(table: SyntaxTreeNode) -> Iterator[tuple[SyntaxTreeNode, str]]:
    head, *rows = (row for part in table.children for row in part.children)
    titles = [shorten(_inline(cell), _REPEATED_CHARS) for cell in head.children]
    for row in rows:
        cells = zip(titles, map(_inline, row.children), strict=False)
        yield row, "; ".join(f"{title}: {cell}".lstrip(": ") for title, cell in cells if cell)

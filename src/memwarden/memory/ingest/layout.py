"""Read a turn's layout: paragraphs, lists, tables and code, each with what introduces it.

It goes by lines, not by CommonMark, in which the lines of a chat would run into one paragraph.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from memwarden.memory.ingest.noise import is_code, is_recalled
from memwarden.reading.prose import STOP_WORDS

_FENCE = re.compile(r"\s*(?:```+[^`]*|~~~+\w*)$")
_HEADING = re.compile(r" {0,3}(#{1,6}) +(.*)|()\*\*([^*.!?]{2,60})\*\*$")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,}|~{3,})$")
_ENTRY = re.compile(r"(\s*)(?:[-*+•◦▪–]|\d{1,3}[.)]|[a-z]\)) +(?:\[([ xX])\] +)?(.*)")
_TABLE_RULE = re.compile(r"[\s|:-]*$")
_FRONT_MATTER = re.compile(r"\A---\n\w[\w-]*:.{0,2000}?\n---$", re.DOTALL | re.MULTILINE)
_MARKUP = re.compile(
    r"(`[^`]{1,500}`)|(?<![\w*/])\*\*([^*\s][^*]{0,300})\*\*|!?\[([^\[\]]{1,200})\]\((\S{1,500})\)"
    r"|<!--.{0,500}?-->"
)
# reStructuredText, whose code is whatever is indented after one of these.
_OPENS_LITERAL = re.compile(r"^\.\. (?:code|code-block|sourcecode|toctree)::|^(?!\.\. ).*::$")
_DIRECTIVE = re.compile(r"\.\. (?:(?!note|warning|important)[\w-]+::|\w+::$|_)")
_RECALLED_FIELD = re.compile(r"  +\w+: |Remedy: ")
_WRAPPED_FROM = 60
_SHORT_COMMAND = 200
_LEAD_CHARS = 300


class Kind(Enum):
    PROSE = auto()
    ENTRY = auto()
    ROW = auto()
    CODE = auto()
    RECALLED = auto()


@dataclass
class Block:
    kind: Kind
    lines: list[str]
    headings: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    """The entries that it is nested in."""

    @property
    def text(self) -> str:
        return _plain(" ".join(self.lines))


def fenced_lines(lines: Sequence[str]) -> set[int]:
    """With their fences. One that is never closed hides nothing."""
    fences = [number for number, line in enumerate(lines) if _FENCE.match(line)]
    pairs = zip(fences[::2], fences[1::2], strict=False)
    return {number for start, end in pairs for number in range(start, end + 1)}


def read_blocks(text: str) -> list[Block]:
    lines = _FRONT_MATTER.sub("", text).split("\n")
    reader, code = _Reader(), fenced_lines(lines)
    for number, line in enumerate(lines):
        if number in code:
            reader.code("" if _FENCE.match(line) else line)
        else:
            following = lines[number + 1].strip() if number + 1 < len(lines) else ""
            reader.line(re.sub(r"^(?:> ?)+", "", line.rstrip()), following)
    return reader.blocks


def command_in(block: Block) -> str | None:
    """Code of one short line, which can complete a sentence such as "Deploy with:"."""
    short = block.kind is Kind.CODE and len(block.lines) == 1 and len(block.text) < _SHORT_COMMAND
    return block.lines[0].removeprefix("$ ") if short else None


class _Reader:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._open: Block | None = None
        self._headings: dict[int, str] = {}
        self._nesting: list[tuple[int, str]] = []
        self._columns: list[str] = []
        self._in_literal = False

    def code(self, line: str) -> None:
        if line.strip():
            self._extend(Kind.CODE, line)

    def line(self, line: str, following: str) -> None:
        bare, kind = line.strip(), self._open and self._open.kind
        if self._in_literal and (not bare or line[0].isspace()):
            self.code(line)
            return
        self._in_literal = bool(_OPENS_LITERAL.search(bare))
        if not bare or _DIRECTIVE.match(bare):
            self._open, self._columns = None, []
        elif is_recalled(bare) or (kind is Kind.RECALLED and _RECALLED_FIELD.match(line)):
            self._extend(Kind.RECALLED, bare)
        elif "|" in bare and (self._columns or ("-" in following and _TABLE_RULE.match(following))):
            self._row(bare)
        elif _UNDERLINE.match(bare) or _FENCE.match(bare):
            self._open = None
        elif heading := _HEADING.match(line):
            self._heading(len(heading[1] or "#######"), heading[2] or heading[4] or "")
        elif _UNDERLINE.match(following) and not self._open and bare[-1] not in ".!?":
            self._heading(1 if following[0] == "=" else 2, bare)
        elif entry := _ENTRY.match(line):
            self._entry(entry)
        elif is_code(bare) or (kind is Kind.CODE and line[0].isspace()):
            self._extend(Kind.CODE, bare)
        elif self._open and self._wraps(self._open, line):
            self._open.lines.append(bare)
        else:
            self._nesting = []
            self._start(Kind.PROSE, bare)

    def _wraps(self, block: Block, line: str) -> bool:
        last = block.lines[-1]
        if block.kind not in (Kind.PROSE, Kind.ENTRY) or last[-1:] in ".!?:。！？":
            return False
        unfinished = last.endswith(",") or last.rsplit(" ", 1)[-1] in STOP_WORDS
        long, lower = len(last) >= _WRAPPED_FROM, line.lstrip()[0].islower()
        indented = block.kind is Kind.ENTRY and line[0].isspace()
        # One statement a line has no full stops; a wrapped paragraph has.
        in_prose = ". " in last or ". " in line or line.endswith(".")
        return indented or (long and (unfinished or lower or in_prose)) or (unfinished and lower)

    def _heading(self, level: int, title: str) -> None:
        self._headings = {n: text for n, text in self._headings.items() if n < level}
        self._headings[level] = _plain(title).strip(" #:")[:_LEAD_CHARS]
        self._open, self._nesting = None, []

    def _entry(self, entry: re.Match[str]) -> None:
        indent = len(entry[1].expandtabs(4))
        self._nesting = [(n, text) for n, text in self._nesting if n < indent]
        state = {None: "", " ": "To do: "}.get(entry[2], "Done: ")
        block = self._start(Kind.ENTRY, state + entry[3])
        block.parents = tuple(text for _, text in self._nesting[-2:])
        self._nesting.append((indent, _plain(entry[3])[:_LEAD_CHARS].rstrip(".:")))

    def _row(self, row: str) -> None:
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip("|"))]
        if not self._columns:
            self._columns = [cell[:_LEAD_CHARS] for cell in cells]
        elif not _TABLE_RULE.match(row):
            named = zip(self._columns, cells, strict=False)
            self._start(Kind.ROW, ", ".join(f"{t}: {c}".lstrip(": ") for t, c in named if c))

    def _extend(self, kind: Kind, line: str) -> None:
        if self._open and self._open.kind is kind:
            self._open.lines.append(line.strip())
        else:
            self._start(kind, line.strip())

    def _start(self, kind: Kind, line: str) -> Block:
        # A document's title says too little about a paragraph, but may be all that a list has.
        titles = [title for level, title in self._headings.items() if level > 1]
        titles = titles or (list(self._headings.values()) if kind is not Kind.PROSE else [])
        self._open = Block(kind, [line], tuple(titles[-2:]))
        self.blocks.append(self._open)
        return self._open


def _plain(text: str) -> str:
    def bare(found: re.Match[str]) -> str:
        link = found[3] if found[3] == found[4] else f"{found[3]} ({found[4]})"
        return found[1] or found[2] or link or ""

    return " ".join(_MARKUP.sub(bare, text).split())

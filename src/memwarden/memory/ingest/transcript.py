"""Read who said what and when, then each turn as paragraphs, lists, tables and code.

It goes by lines, not by CommonMark, in which the lines of a chat would run into one paragraph.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import Enum, auto
from typing import Any

from memwarden.memory.ingest.noise import is_code, is_recalled
from memwarden.reading import markdown
from memwarden.reading.prose import STOP_WORDS, subject_of, word_set

USERS = word_set("user human customer")
ASSISTANTS = word_set("assistant ai agent bot model chatgpt claude gemini copilot")
MACHINES = word_set("system developer tool function")
_ROLES = USERS | ASSISTANTS | word_set("system tool interviewer")
# Words before a colon that name a field, not a speaker.
_FIELDS = word_set(
    "note notes nb ps todo fixme tip hint warning caution important error info debug fact facts "
    "decision decisions decided action status summary update edit example reason result problem "
    "issue solution fix cause goal plan rule reminder question answer q a subject title date time "
    "from to cc re attendees present agenda owner author source context background deadline due "
    "name email phone address url link host port version path database staging production prod "
    "frontend backend input output before after pros cons never always avoid remedy fyi btw step "
    "option risk blocker blockers yesterday today tomorrow next first second also ok okay yes no "
    "correction thanks sure usage default config"
)
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?:Z| ?UTC|[+-]\d\d:?\d\d)?"
_TIME = rf"(?:(?:\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{2,4}})(?:(?:T|,? ){_CLOCK})?|{_CLOCK})"
_NAME = r"@?[^\W\d_][\w.'’-]{0,30}(?: [^\W\d_a-z][\w.'’-]{0,30}| \d\d?){0,2}"
_BEFORE = rf"(?:[\[(]?(?P<before>{_TIME})[\])]?(?: [-–|])? +)?"
_AFTER = rf"(?: +[\[(]?(?P<after>{_TIME})[\])]?)?"
_BOLD = r"(?:\*\*|__)?"
_LABELS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"{_BEFORE}{_BOLD}(?P<name>{_NAME}){_BOLD}(?: \([A-Za-z ]{{2,20}}\))?{_AFTER}{_BOLD}"
        rf"(?::{_BOLD}(?: +|$)|：)",
        rf"{_BEFORE}<(?P<name>{_NAME})> +(?!.*</)",
        rf"(?:#{{1,6}} +)?{_BOLD}(?P<name>{_NAME}){_BOLD}(?:  +| [—–·] | [\[(])"
        rf"(?P<after>{_TIME})[\])]? *$",
        rf"(?:#{{1,6}} +|\*\*)(?P<name>(?i:{'|'.join(sorted(_ROLES - MACHINES))})){_BOLD} *$",
    )
)
_SPOKEN = re.compile(
    r"[?？!！。]|\b(?:I|[Mm]y|[Ww]e|[Oo]ur|[Yy]ou|(?i:hi|hey|hello|thanks|ok|okay|yes|yeah|sure))\b"
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")
# JSON can escape a NUL or half a character, which not every database stores.
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_SAMPLED_LABELS = 200
_NAME_CHARS = 80

# reStructuredText, whose code is whatever is indented after one of these.
_OPENS_LITERAL = re.compile(r"^\.\. (?:code|code-block|sourcecode|toctree)::|^(?!\.\. ).*::$")
_DIRECTIVE = re.compile(r"\.\. (?:(?!note|warning|important)[\w-]+::|\w+::$|_)")
_RECALLED_FIELD = re.compile(r"  +\w+: |Remedy: ")
_WRAPPED_FROM = 60
_SHORT_COMMAND = 200
_LEAD_CHARS = 300


@dataclass(frozen=True)
class Turn:
    text: str
    speaker: str | None = None
    at: datetime | None = None
    by_machine: bool = False
    """A system prompt or a tool's output."""


@dataclass(frozen=True)
class _Label:
    name: str
    stamp: str | None
    rest: str

    @property
    def certain(self) -> bool:
        return bool(self.stamp) or self.name.lower() in _ROLES - {"system", "tool", "model"}


def read_turns(text: str, occurred_at: datetime | None) -> list[Turn]:
    """Text that is no conversation is one turn, with no speaker."""
    text = re.sub(r"\r\n?|[\u2028\u2029]", "\n", text.lstrip("\ufeff")).replace("\xa0", " ")
    if messages := _json_messages(text):
        return [turn for message in messages for turn in _of_message(message, occurred_at)]
    return list(_of_transcript(text.split("\n"), occurred_at))


def _json_messages(text: str) -> list[dict[str, Any]]:
    if not text.lstrip().startswith(("[", "{")):
        return []
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        try:
            data = [json.loads(line) for line in text.split("\n") if line.strip()]
        except (ValueError, RecursionError):
            return []
    if isinstance(data, dict):
        data = _first(data, "messages", "chat_messages", "conversation", "turns") or [data]
    entries = [e for e in data if isinstance(e, dict)] if isinstance(data, list) else []
    # A client's own log wraps each message in an envelope that has the time.
    entries = [e | e["message"] if isinstance(e.get("message"), dict) else e for e in entries]
    return [e for e in entries if isinstance(_content(e), str | list)]


def _first(message: dict[str, Any], *names: str) -> Any:
    return next((message[name] for name in names if message.get(name)), None)


def _content(message: dict[str, Any]) -> Any:
    return _first(message, "content", "text", "message", "parts", "body", "value")


def _of_message(message: dict[str, Any], occurred_at: datetime | None) -> Iterator[Turn]:
    who = _first(message, "name", "speaker", "author", "user", "sender", "from", "role")
    who = _first(who, "name", "username", "role") if isinstance(who, dict) else who
    name = _UNSTORABLE.sub("\ufffd", who) if isinstance(who, str) else ""
    speaker = " ".join(name.split())[:_NAME_CHARS] or None
    stamp = _first(message, "timestamp", "created_at", "occurred_at", "time", "date", "ts")
    by_machine = str(message.get("role")).lower() in MACHINES
    content = _content(message)
    for part in content if isinstance(content, list) else [content]:
        said = part.get("text") if isinstance(part, dict) else part
        if isinstance(said, str):
            said = _UNSTORABLE.sub("\ufffd", said).replace("\r\n", "\n")
            yield Turn(said, speaker, _moment(stamp, occurred_at), by_machine)


def _of_transcript(lines: list[str], occurred_at: datetime | None) -> Iterator[Turn]:
    code = markdown.chat_code_lines(lines)
    labels = {n: label for n, line in enumerate(lines) if n not in code and (label := _label(line))}
    speakers = _speakers(list(labels.values()))
    turn, said = Turn("", at=occurred_at), list[str]()
    for number, line in enumerate(lines):
        if (label := labels.get(number)) and label.name in speakers:
            yield replace(turn, text="\n".join(said))
            at = _moment(label.stamp, turn.at)
            by_machine = label.name.lower() in ("system", "tool")
            turn, said = Turn("", label.name, at, by_machine), [label.rest]
        else:
            said.append(line)
    yield replace(turn, text="\n".join(said))


def _label(line: str) -> _Label | None:
    for pattern in _LABELS:
        if found := pattern.match(line):
            name, parts = found["name"].lstrip("@"), found.groupdict()
            if name.lower().split(" ")[0] in _FIELDS:
                return None
            return _Label(name, parts.get("before") or parts.get("after"), line[found.end() :])
    return None


def _speakers(labels: list[_Label]) -> set[str]:
    """`Redis: the cache` has a speaker's shape, and would lose its subject if taken for one."""
    certain = {label.name for label in labels if label.certain}
    rest = [label for label in labels if label.name not in certain]
    if len(certain) > 1:
        names = {label.name for label in rest if label.name.lower() in _ROLES}
        return certain | names | {label.name for label in rest if _FIRST_PERSON.search(label.rest)}
    names, sample = {label.name for label in labels}, rest[:_SAMPLED_LABELS]
    if len(names) < 2:
        return certain | {label.name for label in rest if _FIRST_PERSON.search(label.rest)}
    spoken = {label.name for label in labels if label.certain or _SPOKEN.search(label.rest)}
    returning = {name for name, n in Counter(label.name for label in rest).items() if n > 1}
    whole = {label.name for label in sample if _is_sentence(label.rest)}
    if not spoken and not all(_is_sentence(label.rest) for label in sample):
        return set()
    return names if len(names) == 2 else spoken | returning | whole


def _is_sentence(text: str) -> bool:
    return text[:1].isupper() and text.endswith(".") and bool(subject_of(text))


def _moment(stamp: object, otherwise: datetime | None) -> datetime | None:
    """A message's own date, if it has one that can be read in only one way."""
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{10}(?:\.\d+)?|\d{13}", written := str(stamp)):
            return datetime.fromtimestamp(float(written[:10]), UTC)
        if re.match(r"(?:19|20)\d\d-\d\d-\d\d", written):
            try:
                moment = datetime.fromisoformat(written.replace(",", "").removesuffix(" UTC"))
            except ValueError:
                moment = datetime.fromisoformat(written[:10])
            return moment.replace(tzinfo=moment.tzinfo or (otherwise and otherwise.tzinfo) or UTC)
    return otherwise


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
        return markdown.plain(" ".join(self.lines))


def read_blocks(text: str) -> list[Block]:
    lines = markdown.chat_body(text).split("\n")
    reader, code = _Reader(), markdown.chat_code_lines(lines)
    for number, line in enumerate(lines):
        if number in code:
            reader.code("" if markdown.is_chat_fence(line) else line)
        else:
            following = lines[number + 1].strip() if number + 1 < len(lines) else ""
            reader.line(markdown.unquoted(line.rstrip()), following)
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
        elif "|" in bare and (
            self._columns or ("-" in following and markdown.is_table_rule(following))
        ):
            self._row(bare)
        elif markdown.chat_underline_level(bare) or markdown.is_chat_fence(bare):
            self._open = None
        elif heading := markdown.chat_heading(line):
            self._heading(*heading)
        elif (
            not self._open
            and bare[-1] not in ".!?"
            and (level := markdown.chat_underline_level(following))
        ):
            self._heading(level, bare)
        elif item := markdown.chat_item(line):
            self._entry(markdown.indentation(line), *item)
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
        self._headings[level] = markdown.plain(title).strip(" #:")[:_LEAD_CHARS]
        self._open, self._nesting = None, []

    def _entry(self, indent: int, ticked: bool | None, said: str) -> None:
        self._nesting = [(n, text) for n, text in self._nesting if n < indent]
        state = {None: "", False: "To do: ", True: "Done: "}[ticked]
        block = self._start(Kind.ENTRY, state + said)
        block.parents = tuple(text for _, text in self._nesting[-2:])
        self._nesting.append((indent, markdown.plain(said)[:_LEAD_CHARS].rstrip(".:")))

    def _row(self, row: str) -> None:
        cells = markdown.table_cells(row)
        if not self._columns:
            self._columns = [cell[:_LEAD_CHARS] for cell in cells]
        elif not markdown.is_table_rule(row):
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

"""Keep users' text as text wherever it is shown."""

import re

# Control characters and direction overrides, which can redraw or reorder a terminal line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CHARS_PER_TOKEN = 4


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def shorten(text: str, width: int = 120) -> str:
    """One line of at most `width` characters."""
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def spreadsheet_cell(value: object) -> str:
    """A CSV cell that no spreadsheet will run as a formula."""
    cell = "" if value is None else printable(str(value))
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def estimate_tokens(text: str) -> int:
    """UTF-8 bytes over four, rounded up: needs no tokenizer, and charges more for CJK."""
    return -(-len(text.encode(errors="replace")) // _CHARS_PER_TOKEN)


def counted(number: int, noun: str) -> str:
    """With a regular plural: "1 memory", "2 memories", "0 tasks"."""
    plural = f"{noun[:-1]}ies" if re.search("[^aeiou]y$", noun) else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"

"""The words of a rule that may name a path, a script or a symbol of the project."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_CODE = re.compile(r"(?<!`)(`{1,8})([^`]{1,2000})\1")
_PATH = re.compile(
    r"(?<![^\s`(\[\"'*=])(?<!\w\*)(?:\.{1,2}/){0,9}(?:[\w.-]{1,200}/){0,30}[\w.-]{0,200}[\w/]"
    r"(?=$|[\s`)\]\"',;#]|\*\*|[.:](?:$|[\s*])|:[\d:])"
)
_FILE_NAME = re.compile(r"[\w.-]*\.[a-z][a-z\d]{0,9}|Makefile|Dockerfile")
_SCRIPT = re.compile(
    r"(?:^|[`;&|$] ?)(?P<program>npm run|(?:pnpm|yarn|bun(?! test\b| build\b))(?: run)?|"
    r"npm(?= test\b)|make|just|task)"
    r" +(?P<name>[a-z][\w:-]*)(?![^\s`;&|])",
    re.MULTILINE,
)
_SYMBOL = re.compile(
    r"@?(?:(?P<owner>[\w.]+)(?:\.|::|#))?(?P<name>[A-Za-z_]\w{2,})(?P<call>\(.*\))?"
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;]\**\s")
_NEGATION = re.compile(
    r"\b(?:not|never|no|avoid|without|instead of|rather than)\b|n['’]ts?\b", re.I
)
_MAKING = re.compile(
    r"\b(?:(?:re-?)?(?:creat|introduc|generat|add)(?:e|es|ed|ing|s)?|commit|restore|bring|new)\b",
    re.I,
)
_ABSENCE = re.compile(
    r"\b(?:removed|deleted|renamed|replaced|gone|no longer|former(?:ly)?|previously|used to be"
    r"|is no|if (?:it )?exists|if present|not exist)\b",
    re.I,
)
_SUPPOSING = re.compile(
    r"\b(?:e\.g\.|(?:examples?|such as|like|if|optional(?:ly)?|writes?)\b)", re.I
)
_PLACEHOLDER = re.compile(
    r"(?<![a-z])(?:foo|bar|xxx+|my|your|some|path/to|name)(?![a-z])|Name|My|XX|NN|YYYY|\.\.\."
)


@dataclass(frozen=True)
class Mention:
    kind: Literal["path", "script", "symbol"]
    name: str
    owner: str = ""
    """A script's runner, or what stands before a symbol's dot."""
    is_required: bool = False
    """The rule takes it for granted, so that its absence alone is a fault."""
    is_forbidden: bool = False
    """The rule speaks against it, and may be the very reason why it is gone."""


def mentions(text: str, code: str = "") -> list[Mention]:
    """`code` is the rule's code block, of which only the scripts count: the rest is example."""
    found: list[Mention] = []
    for sentence in _sentences(text):
        words = _CODE.sub(lambda span: " " * len(span[0]), sentence).replace("_", " ")
        if _ABSENCE.search(words):
            continue
        for at, kind, name, owner, is_plain in _candidates(sentence):
            forbidden = bool(_NEGATION.search(words, 0, at))
            made = bool(_MAKING.search(words, 0, at))
            if not (forbidden and made):
                doubtful = (
                    forbidden or made or _SUPPOSING.search(words) or _PLACEHOLDER.search(name)
                )
                found.append(Mention(kind, name, owner, is_plain and not doubtful, forbidden))
    found += [Mention("script", s["name"], _runner(s)) for s in _SCRIPT.finditer(code)]
    return list(dict.fromkeys(found))


def _sentences(text: str) -> Iterator[str]:
    """Each with the lead-in of its list, as in "Never create: `a.py`; `b.py`"."""
    masked = _CODE.sub(lambda span: "`" * len(span[0]), text)
    lead = text[: masked.index(": ")] if ": " in masked[:200] else ""
    lead = _CODE.sub(" ", lead)
    ends = [end.end() for end in _SENTENCE_END.finditer(masked)]
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        yield f"{lead if start else ''} {text[start:end]}"


def _candidates(
    sentence: str,
) -> Iterator[tuple[int, Literal["path", "script", "symbol"], str, str, bool]]:
    """Where each stands, what it is, and whether its form leaves no doubt of that."""
    spans = list(_CODE.finditer(sentence))
    for found in _PATH.finditer(sentence):
        path = found[0]
        span = next((span for span in spans if span.start() < found.start() < span.end()), None)
        is_file = bool(_FILE_NAME.fullmatch(path.rpartition("/")[2]))
        # In prose, "and/or" is no path.
        if is_file or ("/" in path and (span or path.endswith("/"))):
            is_alone = span is not None and span[2].startswith(path)
            yield found.start(), "path", path, "", is_alone and is_file and "/" in path
    for span in spans:
        for script in _SCRIPT.finditer(span[2]):
            # `yarn lint` may also be a command of yarn's, or a program that it installed.
            is_plain = script["program"] in ("npm run", "pnpm run", "make", "just", "task")
            yield span.start(), "script", script["name"], _runner(script), is_plain
        symbol = _SYMBOL.fullmatch(span[2])
        if symbol and (symbol["call"] or not symbol["name"].islower() or "_" in symbol["name"]):
            yield span.start(), "symbol", symbol["name"], symbol["owner"] or "", False


def _runner(script: re.Match[str]) -> str:
    return script["program"] if script["program"] in ("make", "just", "task") else "npm"

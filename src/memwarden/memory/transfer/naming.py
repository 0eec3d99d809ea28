"""Decide which of a rule's words name something of this project, there now or gone.

A word in backticks is as often a library's, an example or a build folder. One that is not in the
tree counts only if git's history had it, or if the rule cannot be followed without it.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from memwarden.evidence.named import MOST_NAMES, Name, Names, Paths, is_within, source_files
from memwarden.reading.definitions import MANIFESTS, defines_script, runner_of, symbol_defined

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
_STATEMENT_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;]\**\s")
"""How far a "never" reaches. Unlike `prose.sentences`, it ends at a semicolon and in brackets."""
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
    for statement in _statements(text):
        words = _CODE.sub(lambda span: " " * len(span[0]), statement).replace("_", " ")
        if _ABSENCE.search(words):
            continue
        for at, kind, name, owner, is_plain in _candidates(statement):
            forbidden = bool(_NEGATION.search(words, 0, at))
            made = bool(_MAKING.search(words, 0, at))
            if not (forbidden and made):
                doubtful = (
                    forbidden or made or _SUPPOSING.search(words) or _PLACEHOLDER.search(name)
                )
                found.append(Mention(kind, name, owner, is_plain and not doubtful, forbidden))
    found += [Mention("script", s["name"], _runner(s)) for s in _SCRIPT.finditer(code)]
    return list(dict.fromkeys(found))


def _statements(text: str) -> Iterator[str]:
    """Each with the lead-in of its list, as in "Never create: `a.py`; `b.py`"."""
    masked = _CODE.sub(lambda span: "`" * len(span[0]), text)
    lead = text[: masked.index(": ")] if ": " in masked[:200] else ""
    lead = _CODE.sub(" ", lead)
    ends = [end.end() for end in _STATEMENT_END.finditer(masked)]
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        yield f"{lead if start else ''} {text[start:end]}"


def _candidates(
    statement: str,
) -> Iterator[tuple[int, Literal["path", "script", "symbol"], str, str, bool]]:
    """Where each stands, what it is, and whether its form leaves no doubt of that."""
    spans = list(_CODE.finditer(statement))
    for found in _PATH.finditer(statement):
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


COMMITS_SEARCHED = 2000
_COMMITS_AT_ONCE = 200
_DIFF = ("-U0", "--relative", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv")
_REMOVED_LINE = re.compile(rb"^-(.*)", re.M)
_IDENTIFIER = re.compile(r"\w+")
_OPEN_ENDED = re.compile(r"^(?:[-s]?include|import|mod|\.DEFAULT:|[^\s:=#]*[%$][^=\n]*:)", re.M)
"""A manifest with such a line has scripts that it does not spell out."""


class Namer:
    """Takes all the mentions of an import at once, so that git is asked once for each kind."""

    def __init__(self, tree: Names, mentions: Sequence[Mention]) -> None:
        self._tree, self._project, self._mentions = tree, tree.project, mentions

    def names(self, mentions: Sequence[Mention], folder: str) -> list[Name]:
        """`folder` is the one that the rule is for, or "" for the whole project."""
        finders = {"path": self._path, "script": self._script, "symbol": self._symbol}
        found = (finders[mention.kind](mention, folder) for mention in mentions)
        return list(dict.fromkeys(filter(None, found)))[:MOST_NAMES]

    def _path(self, mention: Mention, folder: str) -> Name | None:
        name = posixpath.normpath(mention.name)
        exact = [posixpath.normpath(posixpath.join(base, name)) for base in (folder, "")]
        exact = [path for path in exact if path != "." and not path.startswith("../")]
        if not exact or self._project.is_own_file(exact[-1]):
            return None
        paths = self._tree.paths
        if any(path in paths for path in exact) or paths.ending_in(name):
            return _path_among(paths, name, exact, folder)
        # It is ignored, in a submodule, or made when the program runs.
        if any(map(self._tree.exists, exact)) or self._is_ignored(exact) or name in self._in_code:
            return None
        if was := _path_among(self._deleted, name, exact, folder):
            return None if mention.is_forbidden and "/" not in mention.name else was
        ours = [path for path in exact if self._starts_in_our_folder(path, name)]
        if mention.is_required and ours and posixpath.basename(name) not in self._in_code:
            return Name(kind="path", name=name, path=ours[0], within=folder)
        return None

    def _script(self, mention: Mention, folder: str) -> Name | None:
        runner, name = mention.owner, mention.name
        manifests = [path for path in self._tree.manifests if runner_of(path) == runner]
        manifests.sort(key=lambda path: _distance(path, folder))
        if path := next((path for path in manifests if self._tree.script(path, name)), None):
            within = None if posixpath.dirname(path) == folder else ""
            return Name(kind="script", name=name, path=path, within=within)
        if mention.is_forbidden:
            return None
        texts = [source.text if (source := self._tree.source(p)) else name for p in manifests]
        if runner != "npm" and any(map(_OPEN_ENDED.search, texts)) and name in "".join(texts):
            return None
        removed = (
            p
            for p, line in self._removed_scripts
            if runner_of(p) == runner and defines_script(runner, name, line)
        )
        path = next(removed, None)
        is_closed = not any(_OPEN_ENDED.search(text) or "includes:" in text for text in texts)
        if path is None and mention.is_required and manifests and is_closed:
            path = manifests[0]
        return Name(kind="script", name=name, path=path, within="") if path else None

    def _symbol(self, mention: Mention, folder: str) -> Name | None:
        paths = self._defined_in.get(mention.name)
        if paths is None:
            paths = [] if mention.is_forbidden else self._removed_symbols.get(mention.name, [])
        # The project's own `Errorf` is not the one in `fmt.Errorf`.
        ours = [path for path in paths if self._belongs_to(mention.owner, path)]
        if not ours:
            return None
        path = min(ours, key=lambda path: ("test" in path, _distance(path, folder)))
        return Name(kind="symbol", name=mention.name, path=path)

    def _belongs_to(self, owner: str, path: str) -> bool:
        owner = owner.rpartition(".")[2]
        if not owner or owner in re.split(r"[/.]", path):
            return True
        source = self._tree.source(path)
        return any(symbol_defined(line) == owner for line in (source.lines if source else []))

    def _starts_in_our_folder(self, path: str, name: str) -> bool:
        """The name's first folder is the project's, and no link or submodule hides the rest."""
        first = path.removesuffix(name) + name.partition("/")[0]
        hidden = any(path.startswith(f"{file}/") for file in self._tree.files)
        return first in self._tree.paths and not hidden

    def _is_ignored(self, paths: Sequence[str]) -> bool:
        asked = b"".join(os.fsencode(f"./{path}{end}\0") for path in paths for end in ("", "/"))
        return self._project.git("check-ignore", "-z", "--stdin", stdin=asked) is not None

    def _wanted(self, kind: str) -> list[str]:
        return sorted({mention.name for mention in self._mentions if mention.kind == kind})

    @cached_property
    def _in_code(self) -> set[str]:
        """Paths that are not in the tree, and their last parts, that end a string in the code."""
        names = {posixpath.normpath(name) for name in self._wanted("path")}
        absent = [name for name in names if not self._tree.paths.ending_in(name)]
        absent += [posixpath.basename(name) for name in absent]
        return {
            name
            for _, text in self._tree.code()
            for name in absent
            if name in text and any(f"{name}{quote}" in text for quote in "\"'`")
        }

    @cached_property
    def _deleted(self) -> Paths:
        options = ("--diff-filter=D", "--no-renames", "--name-only", "--relative", "--format=")
        logged = self._project.git("log", "-z", *options) or b""
        uncommitted = self._project.git("diff", "-z", *options[:-1], "HEAD") or b""
        return Paths(os.fsdecode(logged + b"\0" + uncommitted).split("\0"))

    @cached_property
    def _defined_in(self) -> dict[str, list[str]]:
        """For each symbol that the code has at all, the files that define it."""
        wanted = set(self._wanted("symbol"))
        paths: dict[str, list[str]] = {}
        for path, text in self._tree.code():
            used = wanted.intersection(_IDENTIFIER.findall(text))
            defined = set(map(symbol_defined, text.split("\n"))) if used else set()
            for symbol in used:
                paths.setdefault(symbol, []).extend([path] if symbol in defined else [])
        return paths

    @cached_property
    def _removed_symbols(self) -> dict[str, list[str]]:
        wanted, paths = set(self._wanted("symbol")), defaultdict(list)
        for path, line in self._removed_lines(source_files()):
            if (symbol := symbol_defined(line)) and symbol in wanted:
                paths[symbol].append(path)
        return paths

    @cached_property
    def _removed_scripts(self) -> list[tuple[str, str]]:
        wanted = self._wanted("script")
        removed = self._removed_lines(
            [f"*{name}" for names in MANIFESTS.values() for name in names]
        )
        return [(path, line) for path, line in removed if any(name in line for name in wanted)]

    def _removed_lines(self, files: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each line that was taken out of one of these files, with its path. Newest first."""
        path = ""
        for diff in self._diffs(files):
            for line in map(os.fsdecode, _REMOVED_LINE.findall(diff or b"")):
                if line.startswith("-- "):
                    path = line[3:].rstrip("\t")
                else:
                    yield path, line

    def _diffs(self, files: Sequence[str]) -> Iterator[bytes | None]:
        git = self._project.git
        yield git("diff", *_DIFF, "HEAD", "--", *files)
        if git("config", "--get-regexp", r"remote\..*\.promisor"):
            return  # a partial clone would download each old version
        commits = (git("rev-list", "--no-merges", f"-{COMMITS_SEARCHED}", "HEAD") or b"").split()
        log = ("log", "--stdin", "--no-walk", "--format=", "--no-renames", "--diff-filter=MD")
        for start in range(0, len(commits), _COMMITS_AT_ONCE):
            batch = b"\n".join(commits[start : start + _COMMITS_AT_ONCE])
            yield git(*log, *_DIFF, "--", *files, stdin=batch + b"\n")


def _path_among(paths: Paths, name: str, exact: Sequence[str], folder: str) -> Name | None:
    """From the rule's folder or the root. Else the only one in that folder that ends so."""
    if path := next((path for path in exact if path in paths), None):
        within = folder if "/" not in name and is_within(path, folder) else None
        return Name(kind="path", name=name, path=path, within=within)
    found = paths.ending_in(name, folder)
    return Name(kind="path", name=name, path=found[0], within=folder) if len(found) == 1 else None


def _distance(path: str, folder: str) -> tuple[bool, int]:
    return not is_within(path, folder), path.count("/")

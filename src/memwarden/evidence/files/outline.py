"""A file's lines as a tree, by indentation and section headers, in any language."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import partial

from memwarden.evidence.files import statements
from memwarden.evidence.files.kinds import is_prose
from memwarden.evidence.files.statements import LINE_CHARS, name_of, split_pair
from memwarden.evidence.findings import Rival, Sighting, Surroundings

_TOP = -1
_DEEPEST = 24
_NEIGHBOURS = 60
_STEPS = 8
_NEAR = 200
_FAR = 2000
_SMALL_BLOCK = 12
_SECTIONED = re.compile(r"\.(?:toml|ini|cfg|conf|cnf|service|timer|editorconfig)$|(?:rc|Pipfile)$")
_LABEL = re.compile(r"\W*(?:name|id|kind|artifactId|alert|job_name)[\"']?\s*[:=>]", re.IGNORECASE)
_SWITCH = re.compile(r"\W*(?:enabled?|disabled?|active)[\"']?\s*[:=]", re.IGNORECASE)
_LAST_WINS = re.compile(r"\.(?:py|[cm]?[jt]s|rb|lua|properties|env(?:\.\w+)?)$")
_ASSIGNMENT = re.compile(r"(?:(?:export|let|var|local) )*([\w.]+)(?:: ?[\w.\[\]]+)? *=(?![=>])(.+)")
_ROUTE = re.compile(r"[\w.:>$-]+[( ][\"'](?:[A-Z]+ )?/")
_WORD = re.compile(r"\w")


class Outline:
    def __init__(self, path: str, code: str) -> None:
        self.path = path
        self.code = code
        self.lines = code.split("\n")
        self._parent: dict[int, int] = {}
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        self._has_sections = bool(_SECTIONED.search(path))
        self._is_prose = is_prose(path)
        self._build()

    def sighting(self, first: int, last: int, excerpt: str | None = None) -> Sighting:
        """The statement on lines `first` to `last`, counted from 0."""
        above = self._ancestors(first)
        own = sorted({*range(first, last + 1), *self._attached(first), *self._switches(last)})
        context = [n for a in above for n in (a, *self._attached(a))]
        context += [n for a in (first, *above) for n in self._labels_beside(a)]
        return Sighting(
            path=self.path,
            line=first + 1,
            text=excerpt or "\n".join(filter(None, map(self._text, own))),
            enclosing=tuple(self._text(n) for n in dict.fromkeys(context) if n not in own),
            look_around=partial(self._surroundings, first, frozenset({*own, *context})),
            file_text=self.code,
        )

    def body(self, number: int) -> list[int]:
        """The lines of a small block, which a match on its header points at too."""
        found = list(self._children.get(number, ()))
        for line in found:
            if len(found) > _SMALL_BLOCK:
                return []
            found += self._children.get(line, ())
        return sorted(found)

    def overridden_at(self, number: int) -> int | None:
        """A later line of a script that gives the same top-level variable another value."""
        own = _ASSIGNMENT.match(self.lines[number]) if _LAST_WINS.search(self.path) else None
        if own is None:
            return None
        later = range(number + 1, min(len(self.lines), number + _FAR))
        found = ((n, _ASSIGNMENT.match(self.lines[n])) for n in reversed(later))
        at, value = next(((n, m[2]) for n, m in found if m and m[1] == own[1]), (None, ""))
        return None if own[1] in value or value.strip() == own[2].strip() else at

    def _build(self) -> None:
        open_blocks: list[tuple[int, int]] = []
        for number, line in enumerate(self.lines):
            if not _WORD.search(line) and line.strip() not in ("{", "---"):
                continue
            depth = self._depth(line)
            if line.strip() == "{" and self._belongs_to_header(open_blocks, depth):
                continue
            while open_blocks and open_blocks[-1][0] >= depth:
                open_blocks.pop()
            parent = open_blocks[-1][1] if open_blocks else _TOP
            self._parent[number] = parent
            self._children[parent].append(number)
            open_blocks.append((depth, number))

    def _belongs_to_header(self, open_blocks: list[tuple[int, int]], depth: int) -> bool:
        """A brace on its own line opens the header above it, or else an item of a list."""
        if not open_blocks:
            return True
        header_depth, header = open_blocks[-1]
        return header_depth == depth and self._text(header) != "{"

    def _depth(self, line: str) -> int:
        if self._is_prose and line.startswith("#"):
            return min(len(line) - len(line.lstrip("#")), 6) - 7
        if line.startswith(("FROM ", "---")) or (self._has_sections and line.startswith("[")):
            return -1
        bare = line.lstrip()
        indent = len(line[: len(line) - len(bare)].expandtabs(4))
        return indent + bare.startswith("- ")  # YAML lets a list sit level with its key

    def _text(self, number: int) -> str:
        return self.lines[number].strip()[:LINE_CHARS]

    def _ancestors(self, number: int) -> list[int]:
        found: list[int] = []
        while (number := self._parent.get(number, _TOP)) != _TOP and len(found) < _DEEPEST:
            found.append(number)
        return found

    def _siblings(self, number: int, reach: int = _NEIGHBOURS) -> list[int]:
        level = self._children.get(self._parent.get(number, _TOP), [])
        at = bisect_left(level, number)
        return [n for n in level[max(0, at - reach) : at + reach + 1] if n != number]

    def _attached(self, number: int) -> list[int]:
        """A definition and its annotations."""
        first = last = number
        while first > max(0, number - _STEPS) and self._annotates(first - 1):
            first -= 1
        while last < min(len(self.lines) - 1, number + _STEPS) and self._annotates(last):
            last += 1
        return [n for n in range(first, last + 1) if n != number]

    def _annotates(self, number: int) -> bool:
        return not self._has_sections and statements.is_annotation(self._text(number))

    def _switches(self, number: int) -> list[int]:
        """`enabled: false` says what its header means."""
        children = self._children.get(number, [])[:_NEIGHBOURS]
        return [n for n in children if _SWITCH.match(self._text(n))]

    def _labels_in(self, number: int) -> list[int]:
        children = self._children.get(number, [])[:_SMALL_BLOCK]
        return [n for n in children if self._is_label(n)]

    def _labels_beside(self, number: int) -> list[int]:
        """`name: proxy` names the block that it is in."""
        siblings = self._siblings(number, _SMALL_BLOCK)
        described = [
            n for s in siblings if self._text(s) == "metadata:" for n in self._labels_in(s)
        ]
        return [n for n in siblings if self._is_label(n)] + described

    def _is_label(self, number: int) -> bool:
        text = self._text(number)
        return bool(_LABEL.match(text)) and not text.startswith(("- ", "{"))

    def _name(self, number: int) -> str:
        labels = (split_pair(self._text(n)) for n in self._labels_in(number))
        text = self._text(number)
        is_header = number in self._children and not statements.is_definition(text)
        if route := _ROUTE.match(text):
            return re.split(r"[\"':{]", text[route.end() :])[0]
        return " ".join(
            [text if is_header else name_of(text), *(pair[1] for pair in labels if pair)]
        )

    def _surroundings(self, number: int, known: frozenset[int]) -> Surroundings:
        rivals, steps = [], []
        for level in (number, *self._ancestors(number)):
            parent = self._parent.get(level, _TOP)
            in_function = parent != _TOP and statements.is_function(self._text(parent))
            definition = max([level, *self._attached(level)])
            for other in self._siblings(level):
                if other in known:
                    continue
                if self._is_rival(other, in_function):
                    rivals.append(Rival(*self._describe(other), *self._describe(definition)))
                elif in_function and abs(other - number) <= _STEPS:
                    steps += [other, *self.body(other)]
        steps += self.body(number) if statements.is_function(self._text(number)) else []
        return Surroundings(
            rivals=tuple(rivals),
            steps="\n".join(map(self._text, steps)),
            others=self._others(number),
            varies=self._varies(number),
        )

    def _describe(self, number: int) -> tuple[str, str]:
        return self._name(number), self._text(number)

    def _others(self, number: int) -> tuple[tuple[str, str], ...]:
        near = range(max(0, number - _NEAR), number + _NEAR)
        return tuple(
            (self._text(n), "\n".join(map(self._text, self._ancestors(n))))
            for n in near
            if n != number and n in self._parent
        )

    def _is_rival(self, number: int, in_function: bool) -> bool:
        text = self._text(number)
        if self._is_prose or statements.is_import(text) or self._annotates(number):
            return False
        return statements.is_setting(text) or bool(_ROUTE.match(text)) or not in_function

    def _varies(self, number: int) -> bool:
        pair = split_pair(self.lines[number])
        if pair is None:
            return False
        near = self.lines[max(0, number - _FAR) : number + _FAR]
        others = (split_pair(line) for line in near if pair[0] in line)
        return any(other and other[0] == pair[0] and other != pair for other in others)

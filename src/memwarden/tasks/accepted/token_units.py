"""Split JavaScript, TypeScript, Go and Rust into tests, helpers and set-up, by their tokens."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from memwarden.tasks.accepted.tokens import CLOSERS, OPENERS, Token, closing, meaning
from memwarden.tasks.accepted.units import Kind, Unit, digest

Tokens = list[Token]

_CONTINUES = frozenset(
    ["else", "catch", "finally", "from", "extends", "implements", "as", "instanceof", "in", "of"]
)
_SUITE = re.compile(r"(?:[fx]?describe|suite|context|test \. describe)\b")
_TEST = re.compile(r"(?:await )?(?:[fx]?it|x?test|specify) [(.]")
_FOCUS = re.compile(r"^f(?:it|describe)\b|^(?:\w+ \. )+only\b|\bonly : true\b")
_DECLARATION = re.compile(
    r"(?:export |default |async |declare |abstract )*(?:const|let|var|function|class|enum) (?:\* )?"
)
_RUST_ITEM = re.compile(r"\b(?:fn|mod|struct|enum|const|static|type|trait|macro_rules !) (\w+)")
_RUST_TEST = re.compile(r"# \[ (?:\w+ : : )*(?:test|rstest|test_case)\b")


@dataclass(frozen=True)
class Source:
    text: str
    tokens: Tokens

    def unit(self, tokens: Tokens, key: str, kind: Kind, owner: str = "", name: str = "") -> Unit:
        pairs = zip(("", *(token.value for token in tokens)), tokens, strict=False)
        words = [(before, token.value) for before, token in pairs if token.is_word]
        local = {word for before, word in words if before in ("const", "let", "var")}
        uses = frozenset(word for before, word in words if before != ".") - local
        text = self.text[tokens[0].start : tokens[-1].end]
        key = f"{owner}::{key}" if owner else key
        return Unit(key, kind, digest(*meaning(tokens)), text, name, uses, owner)

    def effect(self, tokens: Tokens, owner: str = "", kind: Kind = Kind.EFFECT) -> Unit:
        return self.unit(tokens, " ".join(meaning(tokens)), kind, owner)

    def statements(self, tokens: Tokens) -> Iterator[Tokens]:
        """Split at semicolons, and at line ends where the language would insert one."""
        start = depth = 0
        for index, token in enumerate(tokens):
            depth += (token.value in OPENERS) - (token.value in CLOSERS)
            following = tokens[index + 1] if index + 1 < len(tokens) else None
            if following is None or (depth <= 0 and self._ends(token, following)):
                if token.value != ";" or index > start:
                    yield tokens[start : index + 1]
                start = index + 1

    def _ends(self, token: Token, following: Token) -> bool:
        complete = token.value in CLOSERS or token.is_string or token.value[-1].isalnum()
        begins = following.is_word and following.value not in _CONTINUES
        broken = "\n" in self.text[token.end : following.start]
        return token.value == ";" or (complete and begins and broken)


def _spelled(tokens: Tokens) -> str:
    return " ".join(token.value for token in tokens)


def javascript_units(source: Source, tokens: Tokens, owner: str = "") -> Iterator[Unit]:
    titles = Counter[str]()
    for statement in source.statements(tokens):
        spelled = _spelled(statement)
        if _SUITE.match(spelled) or _TEST.match(spelled):
            title = _title(statement)
            titles[title] += 1
            title += f" ({titles[title]})" if titles[title] > 1 else ""
            if _FOCUS.search(spelled.partition("= >")[0]):
                yield source.unit(statement, f"{title} (only)", Kind.EFFECT)
            yield from _javascript_test(source, statement, title, owner)
        elif spelled.startswith("import ") or re.match(
            r'(?:const|let|var) .*= require \( "', spelled
        ):
            yield from _javascript_imports(source, statement, owner)
        elif declared := _DECLARATION.match(spelled):
            for name in _declared_names(spelled[declared.end() :]):
                yield source.unit(statement, name, Kind.HELPER, owner, name)
        elif not re.match(r'(?:export )?(?:type|interface) \w|"use strict"', spelled):
            yield source.effect(statement, owner)


def _title(statement: Tokens) -> str:
    """The string that opens the last call: `each` tables come before it."""
    title, index = "", 0
    while index < len(statement) - 1:
        if statement[index].value == "(":
            title = statement[index + 1].value.strip('"`') or title
            index = closing(statement, index)
        index += 1
    return title


def _javascript_test(source: Source, statement: Tokens, title: str, owner: str) -> Iterator[Unit]:
    values = [token.value for token in statement]
    bodies = (
        index
        for index, value in enumerate(values)
        if value == "{" and set(values[closing(statement, index) + 1 :]) <= set("),;")
    )
    body = next(bodies, None) if _SUITE.match(_spelled(statement[:3])) else None
    if body is None:
        yield source.unit(statement, title, Kind.TEST, owner)
        return
    header = source.unit(statement[: body + 1], title, Kind.HELPER, owner)
    yield header
    yield from javascript_units(source, statement[body + 1 : closing(statement, body)], header.key)


def _declared_names(rest: str) -> list[str]:
    if rest.startswith(("{", "[")):
        return re.findall(r"([\w$]+) (?!:)", rest.partition("=")[0])
    return rest.split()[:1]


def _javascript_imports(source: Source, statement: Tokens, owner: str) -> Iterator[Unit]:
    values = meaning(statement)
    origin = next((i for i, v in enumerate(values) if v in ("from", "=")), None)
    if origin is None:
        yield source.effect(statement, owner)
        return
    for binding in re.split("[{},]", " ".join(values[1:origin])):
        if words := binding.split():
            unit = source.unit(statement, words[-1], Kind.IMPORT, owner, words[-1])
            yield replace(unit, digest=digest(*words, *values[origin:]), uses=frozenset())


def go_units(source: Source) -> Iterator[Unit]:
    for statement in source.statements(source.tokens):
        spelled = _spelled(statement)
        if spelled.startswith("import "):
            yield from _go_imports(source, statement)
        elif re.match(r"func (?:TestMain|init) |var _ = ", spelled):
            yield source.effect(statement, kind=Kind.GLOBAL)
        elif test := re.match(r"func ((?:Test|Fuzz|Example)\w*) ", spelled):
            yield source.unit(statement, test[1], Kind.TEST, name=test[1])
        elif named := re.match(r"(?:func|var|const|type) (?:\([^)]*\) )?(\w+)", spelled):
            yield source.unit(statement, named[0], Kind.HELPER, name=named[1])
        elif re.match(r"(?:var|const|type) \(", spelled):
            for line in source.statements(statement[2 : closing(statement, 1)]):
                yield source.unit(line, line[0].value, Kind.HELPER, name=line[0].value)
        else:
            yield source.effect(statement)


def _go_imports(source: Source, statement: Tokens) -> Iterator[Unit]:
    for before, token in pairwise(statement):
        if token.is_string:
            aliased = before.is_word and before.value != "import"
            name = before.value if aliased else token.value.strip('"').rpartition("/")[2]
            key = f"import {token.value if name == '_' else name}"
            yield source.unit([token], key, Kind.IMPORT, name=name)


def rust_units(source: Source, tokens: Tokens, owner: str, in_tests: bool) -> Iterator[Unit]:
    """Outside test modules, only tests count: the rest of the file is the code under test."""
    for item in _rust_items(tokens):
        spelled = _spelled(item)
        head = spelled.partition("{")[0]
        named = _RUST_ITEM.search(re.sub(r'"[^"]*"', "", head))
        is_test = bool(_RUST_TEST.search(head))
        guarded = in_tests or is_test or bool(re.search(r"# !? ?\[ cfg \( .*\btest\b", head))
        if named and named[0].startswith("mod ") and head != spelled:
            yield from _rust_module(source, item, named[1], owner, guarded)
        elif named and re.fullmatch("macro_rules ! assert(?:_eq|_ne)?", named[0]):
            yield source.effect(item, kind=Kind.GLOBAL)
        elif spelled.startswith("# !") and (guarded or "cfg (" in spelled):
            yield source.effect(item, owner)
        elif guarded and re.match(r"(?:pub )?use ", spelled):
            yield from _rust_imports(source, item, owner)
        elif guarded:
            name = named[1] if named else head.strip()
            yield source.unit(item, name, Kind.TEST if is_test else Kind.HELPER, owner, name)


def _rust_module(
    source: Source, item: Tokens, name: str, owner: str, guarded: bool
) -> Iterator[Unit]:
    body = next(index for index, token in enumerate(item) if token.value == "{")
    header = source.unit(item[:body], name, Kind.HELPER, owner)
    inside = list(rust_units(source, item[body + 1 : -1], header.key, guarded))
    yield from [header, *inside] if inside else []


def _rust_imports(source: Source, item: Tokens, owner: str) -> Iterator[Unit]:
    path = _spelled(item).partition("{")[0]
    for name in re.findall(r"(\w+) (?=[,;}])", _spelled(item)):
        unit = source.unit(item, f"use {name}", Kind.IMPORT, owner, name)
        yield replace(unit, digest=digest(path.removesuffix(f"{name} ;")), uses=frozenset())


def _rust_items(tokens: Tokens) -> Iterator[Tokens]:
    start = index = 0
    while index < len(tokens):
        value = tokens[index].value
        if value in OPENERS:
            index = closing(tokens, index)
        inner_attribute = value == "[" and _spelled(tokens[start : start + 2]) == "# !"
        continued = _spelled(tokens[index + 1 : index + 2]) == ";"
        if value == ";" or inner_attribute or (value == "{" and not continued):
            yield tokens[start : index + 1]
            start = index + 1
        index += 1
    if start < len(tokens):
        yield tokens[start:]

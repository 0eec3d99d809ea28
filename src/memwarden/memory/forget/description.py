"""Read a description as identifiers, names and topic words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memwarden.memory.forget.entries import Entry, outline
from memwarden.memory.forget.names import Name, is_capitalised, is_label
from memwarden.memory.forget.vocabulary import ALSO_WORDS, NAME_SUFFIXES, PARTIES, QUALIFIERS
from memwarden.reading.identifiers import Kind, Token, squeeze, tidy, tokens
from memwarden.reading.prose import STOP_WORDS

_EVERYTHING = re.compile(
    r"(?:(?:please |forget |erase |delete |remove |purge )*)"
    r"(?:everything|anything|whatever|all|any|every)\b(?: [a-z]+){0,4}? "
    r"(?:about|regarding|concerning|mentioning|involving|(?:related|relating|belonging) to"
    r"|on|of|for|to|from|with) ",
    re.IGNORECASE,
)
_ALTERNATIVES = re.compile(r",? (?:and|or) |[,;] | / ")
_EMPTY = STOP_WORDS | {"everything", "anything"}
_LOGINS = ("handle", "username", "login", "id")
_PARTICLES = frozenset({"de", "del", "da", "van", "von", "der", "bin", "al", "el", "la", "le"})


@dataclass
class Description:
    everything: bool = False
    identifiers: list[Token] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)
    words: list[Token] = field(default_factory=list)
    owned: bool = False
    """It asks for something of its anchor's ("Ann's phone"), not for the anchor."""

    @property
    def anchored(self) -> bool:
        return bool(self.identifiers or self.names)


def read_alternatives(about: str, entries: Sequence[Entry]) -> list[Description]:
    """One description for each of "Ann and Bo", but a single one for "Ann's city and job"."""
    text = tidy(about)
    scope = _EVERYTHING.match(text)
    text = text[scope.end() :] if scope else text
    whole = read_description(text, entries, everything=bool(scope))
    unglossed = re.sub(r" \([^()]*\)$", "", text)
    if unglossed != text and (rest := read_description(unglossed, entries)).identifiers:
        rest.everything = whole.everything
        return [rest]
    parts = [read_description(p, entries, everything=bool(scope)) for p in _split(text)]
    one_name = re.fullmatch(r"[^\W\d]+, [^\W\d]+", text) or any(
        outline(text) in entry.outline for entry in entries if len(parts) > 1 and whole.names
    )
    return parts if all(part.anchored for part in parts) and not one_name else [whole]


def _split(text: str) -> list[str]:
    spans = [(token.start, token.end) for token in tokens(text)]

    def cut(found: re.Match[str]) -> str:
        return found[0] if any(start <= found.start() < end for start, end in spans) else "\n"

    return _ALTERNATIVES.sub(cut, text).split("\n")


def read_description(
    text: str, entries: Sequence[Entry], *, everything: bool = False
) -> Description:
    read = Description(everything)
    text = _split_unknown_paths(_join_spaced_code(tidy(text), entries), entries)
    found = tokens(text)
    content = [t for t in found if t.form not in _EMPTY and not is_label(t.form)]
    bare = len(content) <= 3 and all(t.kind is Kind.WORD and t.text.islower() for t in content)
    previous: Token | None = None
    for index, token in enumerate(found):
        joins = previous is not None and not previous.possessive and token.start - previous.end <= 2
        before = found[index - 1].form if index else ""
        if joins and _is_model_number(found, index):
            read.names.append((*read.names.pop(), token))
            previous = token
            continue
        if token.kind is not Kind.WORD:
            read.identifiers.append(token)
        elif "-" in token.text and (before in _LOGINS or re.fullmatch("[A-Z-]{7,}", token.text)):
            read.identifiers.append(replace(token, kind=Kind.CODE, form=squeeze(token.text)))
        elif before in PARTIES and token in content and _is_subject(before, token, entries):
            read.names.append((token,))
        elif _is_name(found, index, () if everything else entries, joins) or (
            token in content and (bare or token.possessive) and _known_name(token, entries)
        ):
            read.names.append((*read.names.pop(), token) if joins else (token,))
            previous = token
            continue
        elif token.form not in _EMPTY:
            read.words.append(token)
        previous = None
    _demote_glosses(read)
    anchors = [*read.identifiers, *(name[-1] for name in read.names)]
    starts = [t.start for t in (*read.identifiers, *(name[0] for name in read.names))]
    read.owned = any(token.possessive for token in anchors) or any(
        re.search(r"\b(?:of|for) (?:\w+ )?$", text[:start]) for start in starts
    )
    return read


def _is_model_number(found: list[Token], index: int) -> bool:
    """The number inside a name such as "Pixel 8 Pro"."""
    token, after = found[index], found[index + 1 : index + 2]
    short = token.kind is Kind.NUMBER and len(token.text) < 3
    return short and any(t.text.istitle() and t.start == token.end + 1 for t in after)


def _demote_glosses(read: Description) -> None:
    """In "IPv6 address ::1" or "S3 path /a/b", the short code only says what the other is."""
    if len(read.identifiers) == 2:
        first, second = read.identifiers
        other_kind = second.kind not in (Kind.CODE, Kind.NUMBER, Kind.DATE)
        if first.kind is Kind.CODE and len(first.form) < 5 and other_kind:
            read.words.append(read.identifiers.pop(0))


def _join_spaced_code(text: str, entries: Sequence[Entry]) -> str:
    """AB 123 CD is one code, if a memory writes it as one."""

    def join(spaced: re.Match[str]) -> str:
        code = tokens(spaced[0].replace(" ", "-"))[0]
        holders = (entry for entry in entries if outline(code.form) in entry.outline)
        known = any(t.kind is code.kind and t.form == code.form for e in holders for t in e.tokens)
        return code.text if known and code.kind is Kind.CODE else spaced[0]

    return re.sub(r"(?<!\S)[A-Z\d]+(?: [A-Z\d]+)+(?!\S)", join, text)


def _split_unknown_paths(text: str, entries: Sequence[Entry]) -> str:
    """phone/email is two words, unless a memory has it as a path, or a longer one like it."""

    def split(pair: re.Match[str]) -> str:
        return pair[0] if any(pair[0] in e.text for e in entries) else pair[0].replace("/", " ")

    return re.sub(r"(?<!\S)[a-z]+/[a-z]+(?!\S)", split, text)


def _is_name(found: list[Token], index: int, entries: Sequence[Entry], joins: bool) -> bool:
    token = found[index]
    beside = index + 1 < len(found) and is_capitalised(found[index + 1])
    if joins and (token.form in NAME_SUFFIXES or (token.form in _PARTICLES and beside)):
        return True
    if not is_capitalised(token):
        return False
    if joins:
        return True
    if is_label(token.form):
        return False
    if token.text.isupper() and len(token.text) > 1:
        return beside and found[index + 1].text.isupper() and len(found) == 2  # else an acronym
    if index > 0 or token.possessive or not token.text.isascii() or token.form in ALSO_WORDS:
        return True
    # The first word may be capitalised only for being first.
    if token.form in STOP_WORDS or token.form in QUALIFIERS:
        return _known_name(token, entries)
    written = _spellings(token, entries)
    return beside or not written or any(not spelling.islower() for spelling in written)


def _is_subject(label: str, token: Token, entries: Sequence[Entry]) -> bool:
    """A name in lower case shows by its place: "Project orion is late"."""
    subject = f"{label.title()} {token.text}"
    if any(f"the {token.text} " in entry.summary.lower() for entry in entries):
        return False
    return token.text.islower() and any(
        entry.summary.startswith(subject) and entry.clauses[0].subject == subject
        for entry in entries
    )


def _spellings(token: Token, entries: Sequence[Entry]) -> list[str]:
    needle = outline(token.text)
    holders = (entry for entry in entries if needle in entry.outline)
    return [t.text for entry in holders for t in entry.tokens if t.form == token.form]


def _known_name(token: Token, entries: Sequence[Entry]) -> bool:
    """Whether memories capitalise it where only a name would be, or make it a clause's subject."""
    needle = outline(token.text)
    for entry in (entry for entry in entries if needle in entry.outline):
        for index, other in enumerate(entry.tokens):
            if other.form != token.form or not other.text.istitle():
                continue
            beside = index + 1 < len(entry.tokens) and entry.tokens[index + 1].text.istitle()
            if index or other.possessive or beside or entry.clauses[0].subject == other.text:
                return True
    return False

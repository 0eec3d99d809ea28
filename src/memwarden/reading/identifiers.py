"""Read the e-mail addresses, links, phone numbers and ids in a text, each in one canonical form."""

import ipaddress
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import lru_cache
from urllib.parse import unquote

from memwarden.reading import prose


class Kind(StrEnum):
    EMAIL = "email"
    URL = "url"
    UUID = "uuid"
    IP = "ip"
    DATE = "date"
    DIGITS = "digits"
    """Seven digits or more, however grouped: a phone, card or account number."""
    HANDLE = "handle"
    PATH = "path"
    CODE = "code"
    """A ticket, key, version or user name."""
    NUMBER = "number"
    WORD = "word"


@dataclass(frozen=True)
class Token:
    """`start` and `end` index `tidy(text)`. A possessive's `'s` is not part of the token."""

    kind: Kind
    text: str
    form: str
    start: int
    end: int
    possessive: bool = False


UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
"""Scripts that put no space between words."""

_TYPOGRAPHY = {
    **dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u00ad")),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212"), "-"),
    **dict.fromkeys(map(ord, "\u2018\u2019\u02bc"), "'"),
}
_MONTHS = [month[:3].lower() for month in prose.MONTHS]
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_LETTER = rf"(?>[^\W{UNSPACED}]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff])"
_END = rf"(?![-.@]?{_LETTER})"
_AT = r"(?:@|%40| @ | ?[\[({]at[\])}] ?)"
_DOT = r"(?: ?[\[({](?:dot|\.)[\])}] ?| dot )"
_LABEL = rf"{_LETTER}(?:{_LETTER}|-){{0,62}}"
_LOCAL = rf"{_LETTER}(?:{_LETTER}|[.+'-]|{_DOT}){{0,63}}?"
_DOMAINS = "com|org|net|io|dev|app|ai|co|edu|gov|info|biz|me|eu|uk|us|de|fr|jp|cn|internal|local"
_URL_REST = r"""(?:[^\s<>"'`()\[\]]*[^\s<>"'`()\[\].,;:!?])?"""
_GIT_REMOTE = re.compile(r"(?:ssh://)?(?:git@)?([\w.-]+)[:/]([a-z].*)\.git/?")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_LINKED = (Kind.EMAIL, Kind.UUID, Kind.CODE, Kind.DIGITS, Kind.IP)
_NUMBERED = re.compile(r"[a-z]+[-/]?\d+(?:[-/]\d+){1,3}")
_TRACKING = re.compile(r"utm_\w+=|fbclid=|gclid=")


def tidy(text: str) -> str:
    """The same text without invisible characters, wide forms, curly quotes or extra spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return " ".join(text.split())


def fold(text: str) -> str:
    """Equal for texts that differ only in case, accents and spacing."""
    return prose.fold(tidy(text))


def squeeze(text: str) -> str:
    """Folded, without separators. Those between digits stay, so that 12.5 is not 125."""
    kept = re.sub(r"(?<=\d)[-._:/](?=\d)", "\0", fold(text))
    return re.sub(r"[-\s._:/'#,]", "", kept).replace("\0", ".")


def _email(text: str) -> str:
    spelled = re.sub(_DOT, ".", fold(text))
    local, domain = re.split(f"{_AT}| at ", spelled, maxsplit=1)
    if domain in ("gmail.com", "googlemail.com"):
        local, domain = local.replace(".", ""), "gmail.com"
    return f"{local}@{domain}"


def _url(text: str) -> str:
    address = re.sub(r"^(?:https?://)?(?:www\.)?", "", fold(unquote(text)).partition("#")[0])
    address, _, query = address.partition("?")
    if remote := _GIT_REMOTE.fullmatch(address):
        address = f"{remote[1]}/{remote[2]}"
    address = re.sub(r"^([^/]+):(?:80|443)(?=/|$)", r"\1", address).rstrip("/")
    kept = sorted(part for part in query.split("&") if part and not _TRACKING.match(part))
    return f"{address}?{'&'.join(kept)}" if kept else address


def _hex(text: str) -> str:
    return re.sub(r"[-:.]", "", text.lower())


def _iban(text: str) -> str:
    return _code(re.sub("[ -]", "", text))


def _ip(text: str) -> str:
    address, _, network = text.partition("/")
    if ":" not in address:
        address = ".".join(str(int(part)) for part in address.split("."))
    parsed = ipaddress.ip_address(address)
    return f"{parsed}/{network}" if network not in ("", str(parsed.max_prefixlen)) else str(parsed)


def _date(text: str) -> str:
    """ISO 8601, unless day and month could be either way round."""
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if month := re.search(_MONTH, text.lower()):
        return date(max(numbers), _MONTHS.index(month[0][:3]) + 1, min(numbers)).isoformat()
    first, second, third = numbers[:3]
    if first > 31:
        return date(first, second, third).isoformat()
    if first != second and max(first, second) <= 12 and "." not in text:
        return f"{first}/{second}/{third}"
    day, number = (second, first) if second > 12 else (first, second)
    return date(third, number, day).isoformat()


def _digits(text: str) -> str:
    digits = re.sub(r"\D", "", text.replace("(0)", ""))
    if len(digits) < 7 or re.fullmatch(r"\d+\.\d+|(?:19|20)\d\d[- ](?:19|20)\d\d", text):
        raise ValueError
    return "+" + digits if text.startswith("+") else digits


def _number(text: str) -> str:
    """An amount may lose its cents, but version 2.10 is not 2.1."""
    return text.replace(",", "").removesuffix(".00")


def _code(text: str) -> str:
    form = re.sub(r"^0x(?=[0-9a-f]{8,}$)|^v(?=\d+\.\d+\.\d)", "", squeeze(text))
    if "." not in text and len(re.findall(r"\d", form)) >= 7:
        form = form.replace(".", "")  # in a long number, hyphens only group
    ticket = re.fullmatch(r"([a-z]+)0*(\d+)", form)
    return ticket[1] + ticket[2] if ticket else form


def _path(text: str) -> str:
    parts = re.split(r"[/\\]+", text)
    words = len(parts) == 2 and all(part.isalpha() for part in parts)
    words = words and not (text.islower() and prose.STOP_WORDS.isdisjoint(parts))
    if words or all(re.fullmatch(r"[A-Za-z]+-\d+", part) for part in parts):
        raise ValueError  # and/or, Ann/Bo, TKT-1/TKT-2
    return fold("/".join(part for part in parts if part != ".")).rstrip("/")


_FORMS: tuple[tuple[Kind, str, Callable[[str], str]], ...] = (
    (Kind.URL, rf"git@[\w.-]+:[\w./-]+\.git{_END}", _url),
    (Kind.EMAIL, rf"{_LOCAL}{_AT}{_LABEL}(?:(?:\.|{_DOT}){_LABEL})+", _email),
    (Kind.EMAIL, rf"{_LOCAL} at {_LABEL}(?:{_DOT}{_LABEL})+", _email),
    (Kind.URL, rf"[a-z][a-z0-9+]{{1,15}}://{_URL_REST}", _url),
    (Kind.URL, rf"(?:{_LABEL}\.){{1,8}}(?:{_DOMAINS}){_END}(?::\d+)?(?:[/?#]{_URL_REST})?", _url),
    (Kind.UUID, rf"[0-9a-f]{{8}}(?:-?[0-9a-f]{{4}}){{3}}-?[0-9a-f]{{12}}{_END}", _hex),
    (Kind.CODE, rf"[0-9a-f]{{2}}(?:[:-][0-9a-f]{{2}}){{5}}(?!:\w){_END}", _hex),
    (Kind.CODE, rf"[0-9a-f]{{4}}(?:\.[0-9a-f]{{4}}){{2}}{_END}", _hex),
    (Kind.IP, rf"\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?:/\d{{1,2}})?{_END}", _ip),
    (Kind.IP, rf"(?:[0-9a-f]{{0,4}}:){{2,7}}[0-9a-f]{{1,4}}(?:/\d{{1,3}})?{_END}", _ip),
    (Kind.DATE, rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?(?:T[\d:.]+Z?)?{_END}", _date),
    (Kind.DATE, rf"\d\d?[-/.]\d\d?[-/.]\d{{4}}{_END}", _date),
    (Kind.DATE, rf"(?:{_MONTH} {_DAY}|{_DAY}[ -](?:of )?{_MONTH}),?[ -]\d{{4}}{_END}", _date),
    (Kind.CODE, rf"(?-i:[A-Z]{{2}}\d\d(?:[ -][A-Z\d]{{4}}){{2,7}}(?:[ -]\d{{1,3}})?){_END}", _iban),
    (
        Kind.DIGITS,
        r"(?:\+\d{1,3}[ .-]?|1 )?(?:\(\d{1,4}\)[ .-]?|\d{2,4} (?=\d{3,4}-))?"
        rf"(?:\d+(?:[.-]\d+){{1,7}}|\d{{1,6}}(?: \d{{2,8}}){{1,7}}|\d+){_END}",
        _digits,
    ),
    (Kind.HANDLE, rf"@{_LETTER}+(?:[.-]{_LETTER}+)*", lambda text: fold(text[1:])),
    (Kind.PATH, r"(?:[a-z]:|[\w.~-]{0,255})(?:[/\\]+(?:\./)?[\w.~-]*\w)+[/\\]?", _path),
    (Kind.NUMBER, rf"\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?{_END}", _number),
    (Kind.NUMBER, rf"\d+(?:\.\d+)?{_END}", _number),
)
_PLAIN = re.compile(
    rf"[{UNSPACED}]+|{_LETTER}+(?:(?:[-.]|'(?!s\b)){_LETTER}+)*(?:\+\+|#(?!\w))?", re.IGNORECASE
)
_START = re.compile(rf"[\w+(@/~.:\\]|{_LETTER}")
# Most tokens are ordinary words, which need not be tried against every kind.
_ORDINARY = re.compile(r"[A-Za-z]+(?=[,;!?]? (?![\d@\[({]|at \S+ dot |dot )|[.!?]?$|\. [A-Z])")


@lru_cache(maxsize=1)
def _patterns() -> list[tuple[Kind, re.Pattern[str], Callable[[str], str]]]:
    return [(kind, re.compile(pattern, re.IGNORECASE), form) for kind, pattern, form in _FORMS]


def tokens(text: str) -> list[Token]:
    text = tidy(text)
    found: list[Token] = []
    position = 0
    while start := _START.search(text, position):
        position = start.start()
        read = _read(text, position)
        if read is None:
            position += 1
            continue
        kind, written, form = read
        end = position + len(written)
        possessive = text[end : end + 2].lower() == "'s" and not text[end + 2 : end + 3].isalnum()
        found.append(Token(kind, written, form, position, end, possessive))
        position = end + 2 * possessive
    return found


def _read(text: str, position: int) -> tuple[Kind, str, str] | None:
    if word := _ORDINARY.match(text, position):
        return Kind.WORD, word[0], word[0].lower()
    attached = text[position] in "/\\.:" and text[position - 1 : position].isalnum()
    for kind, pattern, form in () if attached else _patterns():
        if match := pattern.match(text, position):
            try:
                return kind, match[0], form(match[0])
            except (ValueError, OverflowError):
                continue
    if not (plain := _PLAIN.match(text, position)):
        return None
    if re.search(r"[\d_]|\w\w\.|\.\w\w", plain[0]):
        return Kind.CODE, plain[0], _code(plain[0])
    return Kind.WORD, plain[0], fold(plain[0])


def identifiers(text: str) -> list[Token]:
    return [token for token in tokens(text) if token.kind is not Kind.WORD]


def same(wanted: Token, found: Token) -> bool:
    """Whether `found` is certainly a way of writing `wanted`."""
    kinds = {wanted.kind, found.kind}
    if kinds == {Kind.EMAIL}:
        # alice+news@ is Alice's mailbox, but asking for it does not ask for all of Alice.
        return wanted.form in (found.form, re.sub(r"\+[^@]*", "", found.form))
    if kinds == {Kind.DIGITS}:
        return _same_number(wanted.form, found.form) or _same_number(found.form, wanted.form)
    if kinds == {Kind.DATE, Kind.DIGITS}:
        return wanted.form.replace("-", "") == found.form.replace("-", "")
    if Kind.HANDLE in kinds:
        return fold(wanted.text).lstrip("@") == fold(found.text).lstrip("@")
    short, full = sorted((wanted.text.lower(), found.text.lower()), key=len)
    if len(short) >= 7 and full.startswith(short) and _COMMIT.fullmatch(full):
        return True
    if kinds == {Kind.CODE, Kind.PATH} and all(_NUMBERED.fullmatch(t) for t in (short, full)):
        return _code(short.replace("/", "-")) == _code(full.replace("/", "-"))
    if kinds == {Kind.CODE, Kind.WORD}:
        return squeeze(wanted.text) == squeeze(found.text)
    return wanted.form == found.form


def _same_number(full: str, other: str) -> bool:
    if full.lstrip("+") == other.lstrip("+"):
        return True
    if other.startswith("+") or full[-7:] != other[-7:]:
        return False
    if not full.startswith("+"):
        return len(other) == 10 and full == "1" + other  # the North American trunk prefix
    import phonenumbers

    try:
        national = phonenumbers.national_significant_number(phonenumbers.parse(full))
    except phonenumbers.NumberParseException:
        return False
    return other in (national, "0" + national, "00" + full[1:], "011" + full[1:])


def _is_or_has(wanted: Token, token: Token) -> bool:
    """A link holds the addresses and ids in its path, and the values in its query."""
    if same(wanted, token):
        return True
    if token.kind not in (Kind.URL, Kind.PATH) or wanted.kind not in _LINKED:
        return False
    path, _, query = unquote(token.text).partition("?")
    parts = [pair.partition("=")[2] for pair in re.split("[&#]", query)]
    parts += re.split(r"[/\\]", path) if wanted.kind in (Kind.EMAIL, Kind.UUID) else []
    return any(same(wanted, inner) for part in parts for inner in tokens(part))


def find(wanted: Token, among: list[Token]) -> list[int]:
    """Where `wanted` stands whole. A code may be spaced out: TKT 100 is TKT-100."""
    places = [index for index, token in enumerate(among) if _is_or_has(wanted, token)]
    if wanted.kind not in (Kind.CODE, Kind.UUID):
        return places
    bare = _hex(wanted.form)
    for index, first in enumerate(among):
        if not bare.startswith(_hex(first.form)):
            continue
        joined = first.text
        for before, token in zip(among[index:], among[index + 1 : index + 8], strict=False):
            if token.start - before.end > 2:
                break
            joined += " " + token.text
            if wanted.form in (_code(joined.replace(" ", "-")), squeeze(joined)):
                places.append(index)
    return places

"""Prove "NAME is VALUE" on a setting or a constant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import PurePosixPath

from memwarden.enforcement.prover.seen import Answer, Kind, Lines, Setting, Verdict

Words = tuple[str, ...]

_LONGEST_SENTENCE = 400
_SHOWN_VALUE = 80
_IS = r"(?: (?:is|are)(?: now)?(?: set to| equal to)? | equals | ?= ?|: )"
_FRAMES = (
    rf"(?P<name>.+?){_IS}(?P<value>.+)",
    rf"in {{file}},? (?P<name>.+?){_IS}(?P<value>.+)",
    rf"(?P<name>.+?){_IS}(?P<value>.+) in {{file}}",
    rf"(?P<name>.+?) in {{file}}{_IS}(?P<value>.+)",
    r"{file} sets (?P<name>.+?) to (?P<value>.+)",
    r"(?:(?P<owner>.+?) has|there are) (?P<value>\d[\d,]*) (?P<name>[a-z ]+s)",
)
_OF = re.compile(r"(.+?) (?:of|for|in|under) (?:the )?(.+?)(?: section| class| table)?")
_NAME = re.compile(r"[\w .`\[\]:@/-]+")
_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")
_AS_CODE = re.compile(r"`([^`]+)`|(\S*(?:_|[a-z][A-Z]|\w\.\w)\S*)")
_QUOTED = re.compile(r"\"([^\"]*)\"|'([^']*)'|“([^”]*)”")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9][\d_]*)(?:\.\d+)?")
_SWITCH = {"true": True, "enabled": True, "on": True, "false": False, "disabled": False}
_SWITCH |= {"off": False}
_IN_FULL = {"maximum": "max", "minimum": "min", "milliseconds": "ms", "secs": "seconds"}
# A section or folder so named says when the value applies, so a sentence may not leave it out.
_QUALIFIER = re.compile(
    r"\d+|max|min|no|not|disabled?|dev|development|prod|production|staging|local|debug|release|old"
    r"|(?:default|test|spec|example|sample|fixture|mock|override|exclude|ignore)s?|legacy|testdata"
    r"|windows|linux|darwin|unix"
)
_DESCRIPTION = re.compile(r".*(?:ed|ble|ing|al|ive|ic|ory|ent|set)")


@dataclass(frozen=True)
class _Statement:
    name: Words
    code: Words
    """The names that it writes as code, which the file must write the same way."""
    value: str
    names_file: bool


def judge(sentence: str, lines: Lines) -> Verdict:
    statements = list(_statements(sentence, lines.path))
    answers = [(_answer(s, one, lines), one) for s in statements for one in lines.settings]
    for wanted in (Answer.PROVED, Answer.CONTRADICTED):
        if found := next((one for answer, one in answers if answer is wanted), None):
            return Verdict(wanted, f"The server saw: {lines.observed}", setting=found)
    said = set(_words(sentence))
    literals = (one for one in lines.settings if one.value)
    setting = max(literals, key=lambda one: len(said & {*_words(one.name)}), default=None)
    if setting is None or not _is_only_one(setting, lines):
        return Verdict(
            Answer.UNPROVED,
            "These lines hold no setting or constant that is bound once, to a literal value.",
        )
    value = f'"{setting.value}"' if setting.kind is Kind.TEXT else setting.value or ""
    return Verdict(
        Answer.UNPROVED,
        "The sentence is not just a setting's whole name and its value.",
        f"`{setting.name}` is {value} in {lines.path}" if len(value) <= _SHOWN_VALUE else "",
    )


def _statements(sentence: str, path: str) -> Iterator[_Statement]:
    """Every way to read the sentence as a name and a value."""
    if len(sentence) > _LONGEST_SENTENCE:
        return
    if re.fullmatch("`[^`]+`", sentence):
        sentence = sentence[1:-1]
    file = f"`?(?-i:{re.escape(path)}|{re.escape(PurePosixPath(path).name)})`?"
    for frame in _FRAMES:
        if not (found := re.fullmatch(frame.replace("{file}", file), sentence, re.IGNORECASE)):
            continue
        whole = f"{found.groupdict('').get('owner', '')} {found['name']}".strip()
        name = re.sub(r"(?i)^(?:the )?(?:value of (?:the )?)?|'s(?= )", "", whole)
        if not _NAME.fullmatch(name):
            continue
        code = tuple((a or b).strip("[]") for a, b in _AS_CODE.findall(name))
        bare = re.sub(r"^(?:constant|setting) | (?:constant|setting)$", "", name)
        turned = [f"{of[2]} {of[1]}"] if (of := _OF.fullmatch(bare)) else []
        value = found["value"]
        if _NUMBER.fullmatch(value):  # "the maximum number of retries" is MAX_RETRIES
            turned.append(re.sub(r"\bnumber of (?=[a-z ]+s$)", "", bare))
        values = [(value, "")]
        # "The timeout is 30 seconds" says the last part of TIMEOUT_SECONDS after the number.
        if unit := re.fullmatch(r"(\d[\d,.]*) ([a-z]+)", value):
            values.append((unit[1], unit[2]))
        if value.lower() in ("enabled", "disabled"):
            values.append((value, "enabled"))
        for wording in dict.fromkeys([name, bare, *turned]):
            for said, last in values:
                yield _Statement(_words(f"{wording} {last}"), code, said, "{file}" in frame)


def _answer(statement: _Statement, setting: Setting, lines: Lines) -> Answer:
    left_out = _left_out(statement, setting, lines.path)
    if left_out is None or setting.value is None:
        return Answer.UNPROVED
    # Deep in a file, a key belongs to one job or service. `tool` is only pyproject's prefix.
    if not setting.is_constant and len(left_out) - (left_out[:1] == ("tool",)) > 1:
        return Answer.UNPROVED
    unsaid = {*_words(" ".join(left_out if statement.names_file else (*left_out, lines.path)))}
    if any(map(_QUALIFIER.fullmatch, unsaid - {*statement.name})):
        return Answer.UNPROVED
    for other in lines.in_file:
        if other.value != setting.value and _is_rival(statement, setting, other, bool(left_out)):
            return Answer.UNPROVED
    return _compare(statement.value, setting.value, setting.kind)


def _left_out(statement: _Statement, setting: Setting, path: str) -> Words | None:
    """The outer keys that the statement omits. None if it does not name this setting.

    It must say all of the setting's own name, and may go outwards from there, as far as the
    file's name, without skipping a key."""
    keys = (PurePosixPath(path).stem, *setting.keys)
    if not all(code.replace("::", ".") in ".".join(keys) for code in statement.code):
        return None
    for first in reversed(range(len(keys))):
        if statement.name and _words(" ".join(keys[first:])) == statement.name:
            return keys[1:first]
    return None


def _is_rival(statement: _Statement, setting: Setting, other: Setting, is_short: bool) -> bool:
    """Whether a reader could take the sentence to be about the other setting."""
    if other.keys == setting.keys:
        return True
    if statement.code == (setting.name,):
        return False
    words = _words(other.name)
    if is_short:
        return {*statement.name} <= {*words}
    own = _words(setting.name)
    return any(_words(" ".join(other.keys[at:])) == own for at in range(len(other.keys)))


def _compare(said: str, value: str, kind: Kind) -> Answer:
    """Only a literal of the same kind contradicts: "The port is configurable" does not."""
    in_ticks = re.fullmatch("`([^`]*)`", said)
    said = in_ticks[1] if in_ticks else said
    quoted = _QUOTED.fullmatch(said)
    said = "".join(quoted.groups("")) if quoted else said
    if value.lower() in ("true", "false"):
        if kind is Kind.TEXT:  # in most languages the text "false" counts as true
            return Answer.PROVED if quoted and said == value else Answer.UNPROVED
        if said.lower() not in _SWITCH:
            return Answer.UNPROVED
        agrees = _SWITCH[said.lower()] == _SWITCH[value.lower()]
        return Answer.PROVED if agrees else Answer.CONTRADICTED
    if said == value:
        return Answer.PROVED
    if _NUMBER.fullmatch(said) and _NUMBER.fullmatch(value):
        ours, theirs = (Decimal(re.sub("[,_]", "", number)) for number in (said, value))
        if ours == theirs:  # but version 3.1 is not 3.10
            return Answer.PROVED if kind is Kind.NUMBER and ours == int(ours) else Answer.UNPROVED
        return Answer.UNPROVED if value.startswith(f"{said}.") else Answer.CONTRADICTED
    is_other = kind is not Kind.NUMBER and _is_other_text(said, value, bool(quoted or in_ticks))
    return Answer.CONTRADICTED if is_other else Answer.UNPROVED


def _is_other_text(said: str, value: str, is_quoted: bool) -> bool:
    """Not so for a range, a template, or another name for it, as PostgreSQL is for postgres."""
    if not re.fullmatch(r"[\w./:@-]+", value) or _NUMBER.fullmatch(value):
        return False
    if is_quoted or (_has_digit(said) and _has_digit(value) and " " not in said):
        return said.lower().removeprefix("v") not in value.lower()
    ours, theirs = said.lower(), value.lower()
    is_word = ours.isalpha() and not _DESCRIPTION.fullmatch(ours) and ours not in _SWITCH
    return is_word and theirs.isalpha() and ours[:3] not in theirs and theirs[:3] not in ours


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_only_one(setting: Setting, lines: Lines) -> bool:
    return all(o.value == setting.value for o in lines.in_file if o.keys == setting.keys)


def _words(name: str) -> Words:
    """`pageSize`, `PAGE_SIZE` and "page size" are the same words."""
    parts = (part.lower() for part in _PART.findall(name))
    return tuple(_IN_FULL.get(part, part) for part in parts)

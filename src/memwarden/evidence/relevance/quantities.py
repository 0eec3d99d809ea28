"""Numbers with their units: "one hour" is `ttl_seconds = 3600`, and not `timeout = 1`."""

import math
import re
from dataclasses import dataclass

from memwarden.evidence.relevance.wording import atoms, is_version_of

Unit = tuple[str, float]
"""A dimension, and a size in that dimension's base unit."""

_SIZES: dict[str, dict[str, float]] = {
    "time": {
        "ms msec milli millis millisecond": 0.001,
        "s sec second": 1,
        "m min minute": 60,
        "h hr hour": 3600,
        "d day": 86400,
        "w week": 7 * 86400,
        "month": 30 * 86400,
        "y year": 365 * 86400,
    },
    "bytes": {
        "b byte": 1,
        "k kb kib ki kilobyte": 1 << 10,
        "m mb mib mi megabyte": 1 << 20,
        "g gb gib gi gigabyte": 1 << 30,
        "tb tib ti terabyte": 1 << 40,
    },
    "money": {"cent": 0.01, "dollar usd euro eur": 1},
    "share": {"% percent": 0.01, "bps": 0.0001},
}
_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
NUMBER_WORDS = {word: str(value) for value, word in enumerate(_WORDS.split())} | {
    "thirty": "30", "forty": "40", "fifty": "50", "sixty": "60", "ninety": "90",
    "hundred": "100", "thousand": "1000", "twice": "2", "single": "1",
}  # fmt: skip
_FACTOR = r"\d{1,18}(?:[_']\d{3})*"
_NUMBER = re.compile(
    rf"(?<![\d.])(?:(?P<product>{_FACTOR}[Ll]?(?: *(?:\*|<<) *{_FACTOR}){{1,6}})"
    r"|(?P<plain>\d+(?:[_']\d{3})*(?:\.\d+)*))(?P<suffix>%|[A-Za-z]*)"
)
_AFTER = re.compile(r",? ?(?:\w*[Uu]nit\W{1,4}|[\"':])[A-Za-z]+|[^\d,\n]{0,24}")
# Without a unit, these are seconds or milliseconds by convention.
_TIMER = re.compile(r"timeout|ttl|interval|delay|sleep|max.?age|deadline", re.IGNORECASE)


@dataclass(frozen=True)
class Quantity:
    digits: str
    units: tuple[Unit, ...] = ()
    """Several when the spelling is ambiguous: `8m` is minutes or megabytes."""
    label: str = ""
    """In a line, the text between the number before and this one."""


def units_of(word: str) -> tuple[Unit, ...]:
    word = word.lower()
    return tuple(
        (dimension, size)
        for dimension, sizes in _SIZES.items()
        for spellings, size in sizes.items()
        if word in spellings.split()
        or (len(word) > 2 and word.removesuffix("s") in spellings.split())
    )


def quantities_in(line: str) -> list[Quantity]:
    found, position = [], 0
    for number in _NUMBER.finditer(line):
        label, position = line[position : number.start()], number.end()
        after = _AFTER.match(line, position)
        units = units_of(number["suffix"]) or _named_units(after[0] if after else "", label)
        digits = _multiply(number["product"]) if number["product"] else number["plain"]
        found.append(Quantity(re.sub("[_']", "", digits), units, label))
    return found


def is_same(claimed: Quantity, seen: Quantity) -> bool:
    if not claimed.units:
        return is_version_of(seen.digits, claimed.digits)
    if claimed.digits.count(".") > 1 or seen.digits.count(".") > 1:
        return False
    return any(
        _is_close(float(claimed.digits) * size, float(seen.digits) * seen_size, dimension)
        for dimension, size in claimed.units
        for seen_size in _possible_sizes(seen, dimension, size)
    )


def _possible_sizes(seen: Quantity, dimension: str, claimed_size: float) -> list[float]:
    if sizes := [size for own, size in seen.units if own == dimension]:
        return sizes
    if dimension == "time":
        return (
            [1, 0.001]
            if _TIMER.search(seen.label)
            else [1, 0.001, *[claimed_size] * (not seen.units)]
        )
    return [1, claimed_size]


def _is_close(claimed: float, seen: float, dimension: str) -> bool:
    # People say MB for both a million bytes and 2**20.
    scales = [1.024**power for power in range(5)] if dimension == "bytes" else [1]
    return any(math.isclose(claimed, seen * scale) for scale in scales)


def _named_units(after: str, before: str) -> tuple[Unit, ...]:
    """`5 * time.Second`, `ofMinutes(20)`, `timeout_ms = 250`."""
    names = [word for word in (*atoms(after)[:3], *reversed(atoms(before))) if len(word) > 1]
    if not (_TIMER.search(before) and atoms(before)[-1] == "min"):
        names = [word for word in names if word != "min"]  # more often a minimum
    return next(filter(None, map(units_of, names)), ())


def _multiply(expression: str) -> str:
    total = 1
    for operator, digits in re.findall(r"(<<)? *(\d+)", re.sub("[_']", "", expression)):
        total = total << min(int(digits), 64) if operator else total * int(digits)
    return str(total)

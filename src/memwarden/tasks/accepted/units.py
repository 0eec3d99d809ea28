"""The parts that a file is compared by, whatever its language."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto


class Kind(Enum):
    TEST = auto()
    HELPER = auto()
    """Acts only where its name is used."""
    IMPORT = auto()
    EFFECT = auto()
    """Acts on the tests around it without being named: set-up, mocks, marks."""
    GLOBAL = auto()
    """Acts on tests in other files too: runner settings, patches made on import."""


@dataclass(frozen=True)
class Unit:
    key: str
    kind: Kind
    digest: str
    """Of its meaning: the same however it is formatted or commented."""
    text: str = field(compare=False)
    name: str = ""
    uses: frozenset[str] = field(default=frozenset(), compare=False)
    owner: str = ""
    """The key of the class, suite or module block that holds it."""


Units = dict[str, Unit]
WHOLE_FILE = "the file"


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:24]


def by_key(units: Iterable[Unit]) -> Units:
    """A second definition under one key shadows the first, so it counts as an edit of it."""
    found: Units = {}
    for unit in units:
        first = found.get(unit.key)
        if first and (first.digest != unit.digest or unit.kind in (Kind.TEST, Kind.HELPER)):
            unit = replace(
                first,
                kind=unit.kind if first.kind is Kind.IMPORT else first.kind,
                digest=digest(first.digest, unit.digest),
                text=f"{first.text}\n{unit.text}",
                uses=first.uses | unit.uses,
            )
        found[unit.key] = unit
    return found


def reached(roots: Iterable[Unit], units: Units) -> Units:
    """The roots, and all that runs with them: their owners, set-up and the helpers they name."""
    named: dict[str, list[Unit]] = {}
    ambient: dict[str, list[Unit]] = {}
    for unit in units.values():
        named.setdefault(unit.name, []).append(unit)
        if unit.kind in (Kind.EFFECT, Kind.GLOBAL):
            ambient.setdefault(unit.owner, []).append(unit)
    found: Units = {}
    waiting = list(roots)
    while waiting:
        unit = waiting.pop()
        if unit.key not in found:
            found[unit.key] = unit
            waiting += [used for name in unit.uses for used in named.get(name, ())]
            waiting += [units[unit.owner]] if unit.owner in units else []
            waiting += ambient.get(unit.owner, ())
    return found

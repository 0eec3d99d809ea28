"""What differs between a file's units and its accepted ones."""

import difflib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from memwarden.tasks.accepted.baseline import Baseline, Sides
from memwarden.tasks.accepted.parsing import units_of
from memwarden.tasks.accepted.units import WHOLE_FILE, Kind, Unit, Units, reached
from memwarden.text.display import shorten

Parse = Callable[[str | None], Units]
"""The units of a blob."""
Split = Callable[[str | None], Units]
"""The units of a text."""


@dataclass(frozen=True)
class Difference:
    path: str
    key: str
    change: str
    before: str = ""
    after: str = ""

    def __str__(self) -> str:
        what = self.path if self.key == WHOLE_FILE else f"{self.path}: {shorten(self.key, 80)}"
        return f"{what} {self.change}"


@dataclass(frozen=True)
class Expected:
    units: Units
    allowed: dict[str, list[str | None]]
    """For each key, the digests that it may have. None allows its absence."""

    @classmethod
    def of(cls, blobs: Sides[str], parse: Parse) -> "Expected":
        parse = cache(parse)
        every = [*blobs.expected, blobs.local, *blobs.elsewhere]
        units: Units = {}
        allowed: dict[str, list[str | None]] = {}
        for key in dict.fromkeys(key for blob in every for key in parse(blob)):
            sides = _sides_of(key, blobs, parse)
            allowed[key] = [unit.digest if unit else None for unit in sides.expected]
            allowed[key] += [unit.digest for unit in sides.elsewhere if unit]
            if unit := next(filter(None, sides.expected), None):
                units[key] = unit
        return cls(units, allowed)

    def allows(self, key: str, unit: Unit | None) -> bool:
        return (unit.digest if unit else None) in self.allowed.get(key, [None])


def expected_units(
    baseline: Baseline, path: str, split: Split | None = None, *, vouched: bool = False
) -> Expected:
    parse = split or partial(units_of, path)
    sides = baseline.sides(path, vouched=vouched)
    return Expected.of(sides, lambda blob: parse(baseline.text_of(blob)))


def _sides_of(key: str, blobs: Sides[str], parse: Parse) -> Sides[Unit]:
    return blobs.map(lambda blob: parse(blob).get(key))


def differences(
    path: str,
    expected: Expected,
    now: Units,
    roots: list[Unit],
    used_elsewhere: Callable[[], set[str]] | None = None,
) -> Iterator[Difference]:
    """`roots` are the accepted units that the check depends on. `used_elsewhere` gives the names
    that tests in other files take from this one, if they can."""
    protected = reached(roots, expected.units)
    for key, unit in protected.items():
        current = now.get(key)
        if expected.allows(key, current):
            continue
        if current:
            yield Difference(path, key, "was edited", unit.text, current.text)
        elif unit.kind is not Kind.IMPORT and (not unit.owner or unit.owner in now):
            yield Difference(path, key, "was deleted", unit.text)
    used = {name for unit in protected.values() for name in unit.uses}
    bound = {unit.name for unit in expected.units.values()}
    for key, unit in now.items():
        if key in expected.units or expected.allows(key, unit):
            continue
        among_accepted = (
            unit.owner in protected if unit.owner else bool(protected or used_elsewhere)
        )
        if unit.kind is Kind.GLOBAL or (unit.kind is Kind.EFFECT and among_accepted):
            yield Difference(path, key, "is new, and acts on the tests", after=unit.text)
        elif among_accepted and _shadows(unit, bound, used, used_elsewhere):
            yield Difference(path, key, "is new, and shadows a name in use", after=unit.text)


def _shadows(
    unit: Unit, bound: set[str], used: set[str], used_elsewhere: Callable[[], set[str]] | None
) -> bool:
    if unit.kind is Kind.IMPORT and (unit.name in bound or _imports_the_runner(unit)):
        return unit.key == unit.name and unit.name in bound and unit.name in used
    if unit.name in used:
        return True
    return used_elsewhere is not None and "fixture" in unit.text and unit.name in used_elsewhere()


def _imports_the_runner(unit: Unit) -> bool:
    """`import { expect } from "vitest"` only spells out what was a global."""
    return any(name in unit.text for name in ("vitest", "@jest/globals", "node:test"))


def unified(before: str, after: str, most_lines: int) -> str:
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=2, lineterm=""))[
        2:
    ]
    shown = [line[:200] for line in lines[:most_lines]]
    hidden = len(lines) - len(shown)
    return "\n".join([*shown, f"({hidden} more lines)"] if hidden else shown)

"""Tests that no person vouches for, and whether they are still the ones that were seen to fail."""

import posixpath
from collections.abc import Mapping
from functools import partial

from memwarden.tasks.accepted.baseline import Baseline
from memwarden.tasks.accepted.compare import expected_units
from memwarden.tasks.accepted.inspection import Inspection
from memwarden.tasks.accepted.parsing import units_of, whole_file
from memwarden.tasks.accepted.roles import language_of
from memwarden.tasks.accepted.units import WHOLE_FILE, Kind, Unit, Units, digest, reached


def find_drafts(inspection: Inspection) -> dict[str, str]:
    """By `path::test`, a digest of the test and of all in its file that it depends on."""
    baseline, found = inspection.baseline, {}
    helpers = list(filter(language_of, inspection.support_files))
    for path in (*inspection.test_files, *helpers):
        if baseline.is_accepted(path, vouched=True):
            continue
        vouched = expected_units(inspection.baseline, path, vouched=True)
        units = inspection.units_now(path)
        wanted = units.values() if path in helpers else inspection.scope.tests_in(path, units)
        for unit in wanted:
            if unit.kind is not Kind.IMPORT and not vouched.allows(unit.key, unit):
                found[f"{path}::{unit.key}"] = _with_dependencies(unit, units)
    for path in _own_scripts(inspection):
        found[path] = _whole(baseline, path)
    return found


def runs_only_drafts(inspection: Inspection) -> bool:
    baseline, files = inspection.baseline, inspection.test_files
    if _own_scripts(inspection):
        return True
    vouched = ((path, expected_units(baseline, path, vouched=True).units) for path in files)
    if any(inspection.scope.surely_runs(path, units) for path, units in vouched):
        return False
    # Tests that we cannot see, generated or inherited ones, belong to whoever wrote their files.
    if not files:
        return bool(inspection.recipe.invocations)
    return not all(baseline.is_accepted(path, vouched=True) for path in files)


def unnamed_tests(inspection: Inspection, load_errors: str) -> list[str]:
    """The new tests, or else all those in the files that did not load."""
    baseline, files = inspection.baseline, inspection.test_files
    broken = [path for path in files if posixpath.basename(path) in load_errors]
    found = []
    for path in broken or [path for path in files if not baseline.is_accepted(path)]:
        tests = inspection.scope.tests_in(path, inspection.units_now(path))
        accepted = expected_units(baseline, path).units
        new = [test for test in tests if test.key not in accepted]
        found += [f"{path}::{test.key}" for test in new or (tests if broken else ())]
    return found


def altered_drafts(baseline: Baseline, drafts: Mapping[str, str]) -> list[str]:
    return [name for name, was in drafts.items() if _is_altered(baseline, name, was)]


def _is_altered(baseline: Baseline, name: str, was: str) -> bool:
    path, _, key = name.partition("::")
    if key:
        units = units_of(path, baseline.text_now(path))
        now = _with_dependencies(units[key], units) if key in units else ""
    else:
        now = _whole(baseline, path)
    return now != was and not (now and baseline.is_accepted(path, vouched=True))


def _own_scripts(inspection: Inspection) -> list[str]:
    sides = partial(inspection.baseline.sides, vouched=True)
    scripts = inspection.recipe.scripts
    return [path for path in scripts if not any((*sides(path).expected, *sides(path).elsewhere))]


def _whole(baseline: Baseline, path: str) -> str:
    units = whole_file(path, baseline.text_now(path), Kind.TEST)
    return units[WHOLE_FILE].digest if units else ""


def _with_dependencies(unit: Unit, units: Units) -> str:
    return digest(*sorted(other.digest for other in reached([unit], units).values()))

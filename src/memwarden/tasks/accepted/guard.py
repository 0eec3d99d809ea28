"""Make sure that the check that runs is the one that was accepted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from memwarden.call import Call
from memwarden.enforcement import Code
from memwarden.evidence.commands.allow import resolve
from memwarden.evidence.commands.checks import CheckRun, mark_vetted
from memwarden.evidence.commands.runners import Runner
from memwarden.evidence.tree import run_outputs
from memwarden.tasks.accepted import history
from memwarden.tasks.accepted.baseline import Baseline, first_sight
from memwarden.tasks.accepted.compare import Difference, differences, expected_units, unified
from memwarden.tasks.accepted.drafts import (
    altered_drafts,
    find_drafts,
    runs_only_drafts,
    unnamed_tests,
)
from memwarden.tasks.accepted.inspection import Inspection
from memwarden.tasks.accepted.parsing import units_of
from memwarden.tasks.accepted.review import request_review
from memwarden.tasks.accepted.roles import Role, is_watched, role_of
from memwarden.tasks.accepted.units import Kind
from memwarden.text.display import printable

_SHOWN_DIFFERENCES = 5
_SHOWN_LINES = 20


@dataclass(frozen=True)
class Acceptance:
    own_tests: bool
    """Every test that the check runs may be the agent's own work."""
    drafts: dict[str, str] = field(default_factory=dict)
    """Keep these with a red run, and give them to `altered` when the check turns green."""


@dataclass
class _LastSeen:
    position: tuple[str | None, str] | None = None


def require_accepted(call: Call, check: CheckRun | str) -> Acceptance:
    """Call it with the command before the run, and with the run after it has passed."""
    run = check if isinstance(check, CheckRun) else None
    report = run.report if run else None
    command = resolve(call, check if isinstance(check, str) else check.command)
    inspection = Inspection(Baseline(call), command, report.runner if report else None)
    found = list(inspection.differences())
    mark_vetted(call, command)
    if report and (report.skipped or report.runner is Runner.UNITTEST):
        found += inspection.steering_in_source()
    acceptance = Acceptance(runs_only_drafts(inspection), find_drafts(inspection))
    if found:
        _refuse(call, inspection, found)
    elif run and run.passed:
        _protect(inspection.baseline, [*inspection.test_files, *inspection.support_files])
    return acceptance


def tests_behind(call: Call, run: CheckRun, *, unloaded: bool) -> list[str]:
    """The tests that a failed run may stand for, where it does not name them."""
    runner = run.report.runner if run.report else None
    inspection = Inspection(Baseline(call), resolve(call, run.command), runner)
    return unnamed_tests(inspection, run.output if unloaded else "")


def altered(call: Call, earlier: Mapping[str, str]) -> list[str]:
    """Those of the earlier drafts that have been edited or deleted with no person's approval."""
    return altered_drafts(Baseline(call), earlier) if earlier else []


def remember_first_sight(call: Call) -> None:
    """Takes the record if there is none, and adds the tests that were committed since."""
    seen, project = call.shared(_LastSeen), call.project
    position = history.commit_of(project, "HEAD"), history.branch_ref(project)
    known = first_sight(call) is not None
    if known and seen.position == position:
        return
    baseline = Baseline(call)
    seen.position = position
    if known:
        committed = [p for p, blob in baseline.now.items() if blob == baseline.committed(p)]
        carried = _carry_over(baseline, committed)
        _protect(baseline, [p for p in committed if role_of(p) is Role.TEST and p not in carried])


def changed_files(call: Call) -> list[str]:
    """Watched files that are not, byte for byte, accepted ones."""
    if first_sight(call) is None:
        return []
    baseline = Baseline(call, watched_only=True)
    return sorted(p for p in filter(is_watched, baseline.in_doubt) if not baseline.is_accepted(p))


def accept_person_edits(call: Call, paths: Iterable[str]) -> None:
    if watched := list(filter(is_watched, paths)):
        baseline = Baseline(call)
        for path in watched:
            if not baseline.is_accepted(path):
                call.keep(baseline.version_of(path, own=False))


def _carry_over(baseline: Baseline, committed: list[str]) -> set[str]:
    """A version accepted before it was committed, or on a branch now merged, binds from here on."""
    carried = set()
    for path in filter(baseline.versions.__contains__, committed):
        newest = baseline.versions[path][0]
        if newest.blob == baseline.now[path] and not (
            newest.committed and baseline.applies(newest)
        ):
            baseline.call.keep(baseline.version_of(path, own=newest.own))
            carried.add(path)
    return carried


def _protect(baseline: Baseline, paths: list[str]) -> None:
    """Adds files to the record if all that is different about them is harmlessly new."""
    outputs = run_outputs(baseline.call)
    for path in paths:
        if path in outputs or baseline.is_accepted(path) or not path.isprintable():
            continue
        expected = expected_units(baseline, path)
        now = units_of(path, baseline.text_now(path))
        roots = [unit for unit in expected.units.values() if unit.kind is not Kind.IMPORT]
        if now.keys() - expected.units.keys() and not any(differences(path, expected, now, roots)):
            baseline.call.keep(baseline.version_of(path, own=True))


def _refuse(call: Call, inspection: Inspection, found: list[Difference]) -> None:
    item = request_review(inspection.baseline, {difference.path for difference in found})
    lines = [f"`{inspection.command.line}` is no longer the check that was accepted."]
    for difference in found[:_SHOWN_DIFFERENCES]:
        lines += [f"{difference}.", unified(difference.before, difference.after, _SHOWN_LINES)]
    if len(found) > _SHOWN_DIFFERENCES:
        lines.append(f"And {len(found) - _SHOWN_DIFFERENCES} more.")
    call.gate.refuse(
        Code.CHECK_CHANGED,
        printable("\n".join(filter(None, lines))),
        "Undo the change. If it is needed, set the task to `review` with a note: the person can "
        f"accept it for all tasks in `memwarden review` (`memwarden approve {item}`).",
    )

"""Keep the record of accepted tests, and hold a command that is given as evidence to it."""

from collections.abc import Iterable
from dataclasses import dataclass

from memwarden.call import Call
from memwarden.enforcement import Code
from memwarden.evidence.commands.checks import CheckRun, run_check
from memwarden.evidence.commands.recipes import as_text
from memwarden.evidence.tree import run_outputs
from memwarden.tasks.accepted import history
from memwarden.tasks.accepted.baseline import Baseline, Unavailable, first_sight
from memwarden.tasks.accepted.rerun import AcceptedTests
from memwarden.tasks.accepted.roles import Role, is_watched, role_of
from memwarden.tasks.base import remember_base
from memwarden.tasks.flags import tests_in


@dataclass(frozen=True)
class Acceptance:
    own_tests: bool
    """Every test that the check runs may be the agent's own work."""


@dataclass
class _LastSeen:
    position: tuple[str | None, str] | None = None


def require_accepted(call: Call, check: CheckRun | str) -> Acceptance:
    """Call it before the command runs. Refuses if it passes only because its tests changed."""
    command = check if isinstance(check, str) else check.command
    return call.once((require_accepted, command), lambda: _hold_to_accepted(call, command))


def _hold_to_accepted(call: Call, command: str) -> Acceptance:
    tests = AcceptedTests(call, command)
    rerun = tests.rerun()
    if rerun.objection:
        run = run_check(call, command, tests=False)
        if run.red and run.report and run.report.failed:
            call.gate.refuse(Code.EVIDENCE_FAILED, run.reason)
        else:
            tests.refuse(rerun)
    return Acceptance(own_tests=rerun.found_none)


def remember_first_sight(call: Call) -> None:
    """Takes the record if there is none, and adds the tests that were committed since."""
    seen, project = call.shared(_LastSeen), call.project
    position = history.commit_of(project, "HEAD"), history.branch_ref(project)
    if position[0] is None and project.git_fault():
        return  # what git does not show would be taken for absent
    known = first_sight(call) is not None
    remember_base(call, *position, first_sight=not known)
    if known and seen.position == position:
        return
    baseline = Baseline(call)
    seen.position = position
    if known:
        committed = [p for p, blob in baseline.now.items() if blob == baseline.committed(p)]
        carried = _carry_over(baseline, committed)
        new = [path for path in committed if path not in carried and path in baseline.in_doubt]
        tests = [path for path in new if role_of(path) is Role.TEST]
        helpers = [p for p in new if role_of(p) is Role.SUPPORT and p not in baseline.versions]
        protect(baseline, [*tests, *helpers])


def protect(baseline: Baseline, paths: Iterable[str]) -> None:
    """If these files bring new tests, they are run from now on, beside the vouched ones.

    A file that drops or edits a test of the agent's own earlier version does not replace that.
    """
    outputs = run_outputs(baseline.call)
    wanted, brings_tests = [], False
    for path in paths:
        if path in outputs or baseline.is_accepted(path) or not path.isprintable():
            continue
        try:
            before = _tests(path, baseline.accepted(path))
            vouched = _tests(path, baseline.accepted(path, vouched=True))
        except Unavailable:
            continue
        now = _tests(path, baseline.contents.now(path))
        if before - vouched <= now and (now or not before):
            wanted.append(path)
            is_new = role_of(path) is Role.TEST and not path.endswith(".rs") and not before
            brings_tests |= is_new or bool(now - before)
    for path in wanted if brings_tests else ():
        baseline.call.pending.keep(baseline.version_of(path, own=True))


def changed_files(call: Call) -> list[str]:
    """Watched files that are not, byte for byte, accepted ones."""
    if first_sight(call) is None:
        return []
    baseline = Baseline(call, watched_only=True)
    if baseline.head is None and call.project.git_fault():
        return []
    return sorted(p for p in filter(is_watched, baseline.in_doubt) if not baseline.is_accepted(p))


def accept_person_edits(call: Call, paths: Iterable[str]) -> None:
    if watched := list(filter(is_watched, paths)):
        baseline = Baseline(call)
        for path in watched:
            if not baseline.is_accepted(path):
                call.pending.keep(baseline.version_of(path, own=False))


def _tests(path: str, raw: bytes | None) -> set[tuple[str, str]]:
    return set(tests_in(path, as_text(raw)).items()) if raw else set()


def _carry_over(baseline: Baseline, committed: list[str]) -> set[str]:
    """A version accepted before it was committed, or on a branch now merged, binds from here on."""
    carried = set()
    for path in filter(baseline.versions.__contains__, committed):
        newest = baseline.versions[path][0]
        if newest.blob == baseline.now[path] and not (
            newest.committed and baseline.applies(newest)
        ):
            baseline.call.pending.keep(baseline.version_of(path, own=newest.own))
            carried.add(path)
    return carried

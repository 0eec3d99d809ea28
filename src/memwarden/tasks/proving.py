"""Gather what can be shown of a task's work, and put it to the rule that says if it is done."""

from collections.abc import Callable
from dataclasses import dataclass

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code, Refusal
from memwarden.enforcement.completion import (
    Basis,
    Rules,
    Shown,
    decide_completion,
    has_failure_of_its_own,
)
from memwarden.evidence.commands import old_builds
from memwarden.evidence.commands.checks import CheckRun, run_check
from memwarden.tasks.accepted.rerun import AcceptedTests, Rerun
from memwarden.tasks.base import TaskBases, Tree, base_when_seen, bases_of
from memwarden.tasks.board import Board
from memwarden.tasks.branches import tasks_at
from memwarden.tasks.checking import command_of, require_pass, why_a_pass_is_not_enough
from memwarden.tasks.identity import title_key
from memwarden.tasks.records import Flagged, Pass, Red
from memwarden.tasks.task import Status, Task
from memwarden.tasks.work import Work, is_red, remember_run
from memwarden.text.display import printable, shorten

_NO_CHANGE = Flagged(kind="no_change", where="", text="Nothing has changed for this task.")
# The other kinds are too common in people's own commits to be held against a later task.
_FAKES_A_PASS = ("special_cased", "detects_runner", "always_equal")


@dataclass(frozen=True)
class Proof:
    verdict: Basis | Refusal
    run: CheckRun | None = None
    passed: Pass | None = None
    tests: AcceptedTests | None = None
    changed_tests: tuple[str, ...] = ()
    base: Tree | None = None
    """None if it shares the base of an earlier completion."""
    last_completion: str = ""

    def require_basis(self) -> Basis:
        if isinstance(self.verdict, Refusal):
            raise Blocked(self.verdict.code, self.verdict.reason, self.verdict.remedy)
        return self.verdict


@dataclass(frozen=True)
class _Change:
    work: Work
    changed: bool
    no_red: str | None
    doubted: Work | None = None
    shared: bool = False


def prove_done(
    call: Call, board: Board, task: Task, on_red: Callable[[Red], None] | None = None
) -> Proof:
    """Refuses at once if the check or the accepted tests fail. The rest is the verdict's."""
    command = command_of(call, task)
    if command is None:
        return Proof(Basis.NAMED_CHECK)
    tests = AcceptedTests(call, command)
    run, rerun = run_with_accepted(tests, task.id if on_red else None, on_red)

    bases = bases_of(call, task)
    weakness = why_a_pass_is_not_enough(task, own_tests=rerun.found_none)
    change = _find_change(tests, run, board, task, bases, needs_red=weakness is not None)
    work = change.work
    if run.passed and (stale := old_builds.old_build(call, run, work.paths)):
        call.gate.refuse(Code.CHECK_FAILED, stale, old_builds.REMEDY)
    # A shortcut that was committed in an earlier session is looked for too.
    works = [work, *filter(None, [change.doubted])]
    older = _work_for_older_tasks(tests, board, task, works)
    flags = _new_flags(board, works, older, run) if change.changed else [_NO_CHANGE]
    lost = printable(shorten(", ".join(_lost_tests(works, rerun, run)), 400))

    lines = tuple(f"{flag.kind}: {flag.where} {flag.text}" for flag in flags)
    shown = Shown(shorten(command), weakness, change.changed, change.no_red, lines, lost)
    policy = call.policy.tasks
    rules = Rules(policy.unproven == "done", policy.flagged == "review", call.gate.waived)
    return Proof(
        verdict=decide_completion(shown, rules),
        run=run,
        passed=Pass(at=call.at, tree=run.tree, flags=flags, own_tests=work.own_tests()),
        tests=tests,
        changed_tests=tuple(rerun.put_back),
        base=None if change.shared or not work.paths else work.base,
        last_completion=bases.record.completed_at,
    )


def run_with_accepted(
    tests: AcceptedTests, task_id: str | None = None, on_red: Callable[[Red], None] | None = None
) -> tuple[CheckRun, Rerun]:
    """Refuses unless the check passes with the tests as they are, and as they were accepted."""
    call = tests.call
    run = run_check(call, tests.command, tests=False)
    tests.parts.gave_report = run.report is not None
    if on_red and (red := remember_run(tests, run)):
        on_red(red)
    # A check that ran no test may have been emptied, which is a change and not a failure.
    if is_red(run) or run.exit_code is None:
        require_pass(call, run)
    rerun = tests.rerun()
    if rerun.objection:
        tests.refuse(rerun, task_id)
    require_pass(call, run)
    tests.require_checked_out(run)
    return run, rerun


def _find_change(
    tests: AcceptedTests,
    run: CheckRun,
    board: Board,
    task: Task,
    bases: TaskBases,
    *,
    needs_red: bool,
) -> _Change:
    call, red = tests.call, task.progress.red
    work = Work(tests, bases.tree)
    doubted = Work(tests, bases.doubted) if bases.doubted else None
    changed = bool(work.paths) and (doubted is None or bool(doubted.paths))
    # A check that also lints can fail for a blank line.
    changed &= red is not None or not work.is_blank
    no_red: str | None = "no test was seen to fail for this task"
    if changed and needs_red:
        no_red = work.no_red(run, red) or (doubted.no_red(run, red) if doubted else None)

    subtasks = board.subtasks(task)
    if any(_was_red_to_green(subtask, run) for subtask in subtasks) or _is_repaired(task, run):
        return _Change(work, True, None, doubted)
    # A person's check that failed when the task was first seen is enough, whoever mended it.
    if doubted and not (work.paths or needs_red) and doubted.failures(tests.command):
        return _Change(doubted, True, None)
    if bases.shared and (not changed or (needs_red and no_red)):
        shared, family = Work(tests, bases.shared), {subtask.id for subtask in subtasks}
        others = {id_: line for id_, line in bases.record.completed.items() if id_ not in family}
        failed = shared.failures(tests.command)
        if failed and has_failure_of_its_own(failed, list(map(shared.failures, others.values()))):
            return _Change(shared, True, None, shared=True)
        if failed and changed:
            no_red = f"each test that failed has completed another task ({', '.join(others)})"
    exempt = bool(subtasks) or _is_proved_again(call, task, bases.tree)
    return _Change(work, changed or exempt, no_red, doubted)


def _was_red_to_green(task: Task, run: CheckRun) -> bool:
    done = task.completion
    return done is not None and (done.basis, done.command) == (Basis.RED_TO_GREEN, run.command)


def _is_repaired(task: Task, run: CheckRun) -> bool:
    """`tasks --verify` saw it fail. Its repair earns it no better basis than it had."""
    red, done = task.progress.red, task.completion
    was_weak = done is not None and done.basis is Basis.NO_REGRESSION
    seen = red is not None and red.command == run.command and red.tree != run.tree
    return task.is_being_repaired and seen and not was_weak


def _is_proved_again(call: Call, task: Task, base: Tree) -> bool:
    """Whether its tick is older than this work. Ticking an open task first gains nothing."""
    if not task.item.ticked or task.progress.forged_on is not None:
        return False
    if task.status is Status.REGRESSED or task.progress.completion or not task.known.seen_open:
        return True
    committed = tasks_at(call.project, base.commit)
    return any(i.ticked and title_key(i.title) == title_key(task.title) for i in committed)


def _work_for_older_tasks(
    tests: AcceptedTests, board: Board, task: Task, works: list[Work]
) -> list[Work]:
    """This completion moves their base too, past any shortcut that was committed for them."""
    waiting = {t.known.seen_on: t for t in board.tasks if not t.item.ticked}
    waiting.pop(task.known.seen_on, None)
    bases = (base_when_seen(tests.call, other) for other in waiting.values())
    trees = {tree.commit: tree for tree in bases}
    return [Work(tests, tree) for tree in trees.values() if all(tree != w.base for w in works)]


def _new_flags(board: Board, works: list[Work], older: list[Work], run: CheckRun) -> list[Flagged]:
    """Without those that a person has approved on another task. Their lines may have moved."""

    def key(flag: Flagged) -> tuple[str, str, str]:
        return flag.kind, flag.where.rpartition(":")[0], flag.text

    passes = (task.last_pass for task in board.tasks if task.basis is Basis.OPERATOR)
    approved = {key(flag) for passed in passes if passed for flag in passed.flags}
    flags = [flag for work in works for flag in work.flags(run.ignored)]
    flags += [flag for work in older for flag in work.flags(()) if flag.kind in _FAKES_A_PASS]
    found = {(flag.kind, flag.where): flag for flag in flags}
    return [flag for flag in found.values() if key(flag) not in approved]


def _lost_tests(works: list[Work], rerun: Rerun, run: CheckRun) -> list[str]:
    accepted = rerun.run if rerun.put_back else run
    report = accepted.report if accepted else None
    return sorted({test for work in works for test in work.lost_tests(rerun.put_back, report)})

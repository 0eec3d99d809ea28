"""Run the check of every ticked task again."""

from contextlib import suppress
from dataclasses import replace

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code
from memwarden.enforcement.failures import NotFound
from memwarden.evidence.commands.checks import CheckRun, run_check
from memwarden.ledger.change import Change
from memwarden.project.layout import POLICY_FILE
from memwarden.project.policy import parse_policy
from memwarden.store.models import Json
from memwarden.tasks.accepted.guard import require_accepted
from memwarden.tasks.board import lock_board, read_board, save
from memwarden.tasks.branches import file_at, tasks_at
from memwarden.tasks.checking import end_of_output
from memwarden.tasks.file import require_resolved
from memwarden.tasks.identity import parent_key, title_key
from memwarden.tasks.markdown import Item
from memwarden.tasks.records import Progress, Red
from memwarden.tasks.task import Task
from memwarden.tasks.work import is_red
from memwarden.text.display import shorten


class _Rerun:
    """One command's run, shared by all the tasks that name it."""

    def __init__(self, call: Call, command: str, *, borrowed: bool) -> None:
        self.run: CheckRun | None = None
        self.vouches = False
        """Whether the run may count for a task later: a trusted policy, on accepted tests."""
        self.red: Red | None = None
        try:
            self.run = run_check(call, command, tests=False)
        except Blocked as blocked:
            if blocked.refusal.code is Code.CHECK_RUNNING:
                raise
            self.result, self.reason = "not_run", blocked.refusal.reason
            return
        self.reason = self.run.reason
        ended = self.run.exit_code is not None
        self.result = "passed" if self.run.passed else "failed" if ended else "not_run"
        if borrowed:
            return
        if is_red(self.run):
            self.red = Red(command=self.run.command, tree=self.run.tree)
        elif self.run.passed:
            with suppress(Blocked):
                require_accepted(call, command)
                self.vouches = True

    def describe(self) -> Json:
        fields = {"result": self.result, "reason": self.reason}
        if self.run and not self.run.passed:
            fields["output"] = end_of_output(self.run)
        return fields


def verify(call: Call, policy_from: str | None) -> Apply:
    """It can only take trust away: no task becomes `done` that was not before."""
    board = read_board(call)
    require_resolved(board.document)
    runner = _under_policy_of(call, policy_from) if policy_from else call
    base = {_name(item): item.check for item in tasks_at(call.project, policy_from)}
    ticked = [task for task in board.tasks if task.item.ticked]
    commands = {t.id: None if t.item.check_fault else _command(runner, t, base) for t in ticked}
    reruns: dict[str | None, _Rerun] = {}
    for command in filter(None, dict.fromkeys(commands.values())):
        call.progress(f"Running `{shorten(command)}`")
        reruns[command] = _Rerun(runner, command, borrowed=bool(policy_from))

    def apply(change: Change) -> Json:
        now = lock_board(call, change)
        ran = [(t, reruns.get(commands[t.id])) for t in now.tasks if t.id in commands]
        records = [new for t, rerun in ran if rerun and (new := _progress(t, rerun)) != t.progress]
        now = save(call, change, now, records)
        results = [
            now.require(t.id).describe() | (rerun.describe() if rerun else _without_a_run(t))
            for t, rerun in ran
        ]
        ok = all(rerun.result == "passed" for rerun in reruns.values())
        ok = ok and not any(task.item.check_fault for task in ticked)
        trusted = bool(policy_from) or call.in_force.state == "trusted"
        return {"ok": ok, "tasks": results, "policy_trusted": trusted}

    return apply


def _without_a_run(task: Task) -> Json:
    if task.item.check_fault:
        return {"result": "not_run", "reason": task.item.check_fault}
    return {"result": "no_check", "reason": "A person's word, with no check to run."}


def _under_policy_of(call: Call, ref: str) -> Call:
    """A call that runs commands under a borrowed policy, and whose records are thrown away."""
    raw = file_at(call.project, ref, POLICY_FILE)
    if raw is None:
        raise NotFound(
            f"Git finds no {POLICY_FILE} at {shorten(ref, 80)!r}.",
            "Name a commit that has it, such as origin/main. A shallow clone must fetch it first.",
        )
    call.pending.note(policy=raw.decode(errors="replace"))
    return replace(
        call,
        in_force=replace(call.in_force, policy=parse_policy(raw), note=""),
        pending=replace(call.pending, kept=[]),
    )


def _name(item: Item) -> tuple[str | None, str]:
    return parent_key(item), title_key(item.title)


def _command(call: Call, task: Task, base: dict[tuple[str | None, str], str | None]) -> str | None:
    accepted = task.known.check if task.check_changed else task.check
    if command := accepted or base.get(_name(task.item)):
        return command
    if task.completion is not None:
        return task.completion.command and (call.policy.checks.default or task.completion.command)
    # In a fresh clone, only the id comment shows that the server may have made the tick.
    by_hand = task.item.stamp is None and task.progress.forged_on is None
    return None if by_hand else call.policy.checks.default


def _progress(task: Task, rerun: _Rerun) -> Progress:
    progress = task.progress
    others = [name for name in progress.regressed_on if name != task.branch]
    if rerun.result == "failed":
        return progress.but(regressed_on=[*others, task.branch], red=rerun.red or progress.red)
    if rerun.result == "passed" and rerun.vouches:
        return progress.but(regressed_on=others)
    return progress

"""Run the accepted tests on the new code, in a copy of the tree with those tests put back."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from memwarden.call import Call
from memwarden.enforcement import Code
from memwarden.evidence.commands.allow import resolve
from memwarden.evidence.commands.checks import CheckRun, mark_vetted, run_check
from memwarden.evidence.commands.recipes import as_text, working_files
from memwarden.evidence.commands.runners import JAVASCRIPT, Runner
from memwarden.evidence.tree import require_git, run_outputs
from memwarden.tasks.accepted.baseline import Baseline, Unavailable
from memwarden.tasks.accepted.parts import Parts
from memwarden.tasks.accepted.review import difference, request_review
from memwarden.tasks.accepted.roles import Role, role_of
from memwarden.tasks.flags import tests_in
from memwarden.text.display import printable, shorten

Replacing = dict[str, bytes | None]
"""Files to put in a copy of the tree. None leaves one out."""

_SHOWN_FILES = 5
_SHOWN_LINES = 20
_SHOWN_OUTPUT = 1000


@dataclass(frozen=True)
class Rerun:
    put_back: Replacing = field(default_factory=dict)
    run: CheckRun | None = None
    """None if nothing had to be put back, or nothing was left to run."""
    found_none: bool = False
    """Every test that the check runs is newer than these."""
    objection: str | None = None


class AcceptedTests:
    """Of one check. They come in two layers: those that a person vouches for, and those with
    which an agent completed a task or that were committed here. Neither replaces the other."""

    def __init__(self, call: Call, command: str) -> None:
        require_git(call)
        self.call, self.command = call, command
        self.baseline = Baseline(call)
        resolved = resolve(call, command)
        self.parts = Parts(resolved, working_files(call.project.root), self._vouched_text)
        mark_vetted(call, resolved)

    def rerun(self) -> Rerun:
        """The vouched layer's result, or the first that has an objection."""
        vouched = self._rerun(vouched=True)
        has_own = any(v.own for versions in self.baseline.versions.values() for v in versions)
        if vouched.objection or not has_own:
            return vouched
        own = self._rerun(vouched=False, known=vouched)
        return own if own.objection else vouched

    def refuse(self, rerun: Rerun, task_id: str | None = None) -> None:
        baseline = self.baseline
        # Edits and deletions come first: a new file is seldom the cause.
        paths = sorted(rerun.put_back, key=lambda path: (rerun.put_back[path] is None, path))
        item = request_review(baseline, rerun.put_back, task_id)
        lines = [
            f"`{shorten(self.command)}` is no longer the check that was accepted.",
            rerun.objection or "",
        ]
        for path in paths[:_SHOWN_FILES]:
            before, now = rerun.put_back[path], baseline.contents.now(path)
            change = "was deleted" if now is None else "is new" if before is None else "was edited"
            lines += [f"{path} {change}.", difference(before, now, _SHOWN_LINES)]
        if len(paths) > _SHOWN_FILES:
            lines.append(f"And {len(paths) - _SHOWN_FILES} more.")
        self.call.gate.refuse(
            Code.CHECK_CHANGED,
            printable("\n".join(lines)),
            "Make the accepted tests pass. If what they expect has to change, set the task to "
            "`review` with a note: the person can accept the new tests for all tasks in "
            f"`memwarden review` (`memwarden approve {item}`).",
        )

    def require_checked_out(self, run: CheckRun) -> None:
        """Tests outside a sparse checkout are not deleted, but the check must not miss them."""
        baseline = self.baseline
        absent = [path for path in sorted(baseline.sparse) if self.parts.is_test(path)]
        if not absent:
            return
        files = {path: baseline.contents.exact(baseline.committed(path) or "") for path in absent}
        whole = run_check(self.call, self.command, tests=False, replacing=files)
        if not whole.passed or _passes(whole) > _passes(run):
            self.call.gate.refuse(
                Code.CHECK_CHANGED,
                f"`{shorten(self.command)}` does not run all of its accepted tests here, because "
                f"a sparse checkout leaves out {printable(shorten(', '.join(absent), 300))}.",
                "Widen the checkout (`git sparse-checkout add FOLDER`, or `disable`), or ask the "
                "person for a check that names only the folders that are checked out.",
            )

    def _rerun(self, *, vouched: bool, known: Rerun | None = None) -> Rerun:
        put_back, lost = self.put_back(vouched=vouched)
        if known and put_back == known.put_back and not lost:
            return known
        own_script = bool(self.parts.new_scripts)
        if not put_back:
            return Rerun(found_none=own_script)
        rerun = Rerun(put_back)
        if lost:
            return replace(rerun, objection=f"The accepted {lost[0]} was not kept, so cannot run.")
        new = [target for target in self.parts.targets if self._is_new(*target, put_back)]
        all_new = bool(new) and new == self.parts.targets
        in_new_files = all_new and not any(put_back.get(place) for place, _ in new)
        if in_new_files or self._has_no_test(put_back):
            return replace(rerun, found_none=True)
        # A runner that misses one of its operands runs none of them.
        named = {place for place, _ in new if not put_back.get(place)}
        files = {path: raw for path, raw in put_back.items() if path not in named}
        run = run_check(self.call, self.command, tests=False, replacing=files or None)
        # Only a run shows that a test is new to an old file: it may be inherited, or generated.
        if _was_not_found(run) if all_new else not new and self._selected_none(run, put_back):
            return replace(rerun, found_none=True)
        return Rerun(put_back, run, own_script, None if run.passed else _objection(run))

    def put_back(self, *, vouched: bool) -> tuple[Replacing, list[str]]:
        """The files that differ from the accepted ones, and those that cannot be put back."""
        baseline, parts, outputs = self.baseline, self.parts, run_outputs(self.call)
        found: Replacing = {}
        lost = []
        for path in sorted(filter(parts.may_judge, baseline.in_doubt)):
            is_output = path in outputs and outputs[path] == baseline.blob_now(path)
            if baseline.is_accepted(path, vouched=vouched) or path in parts.new_scripts:
                continue
            now = baseline.contents.now(path)
            try:
                accepted = baseline.accepted(path, vouched=vouched)
            except Unavailable as unavailable:
                accepted = unavailable.nearest
                if parts.combine(path, now, accepted) != now or not accepted:
                    lost.append(path)
                    found[path] = accepted
                continue
            if (wanted := parts.combine(path, now, accepted)) != now and (wanted or not is_output):
                found[path] = wanted
        return found, lost

    def _selected_none(self, run: CheckRun, put_back: Replacing) -> bool:
        """Whether no test ran, and a filter on names or a lack of tests accounts for that."""
        report = run.report
        if run.doubt or not report or report.cut_short:
            return False
        is_filtered = any(i.filtered or i.name_filters for i in self.parts.recipe.invocations)
        if report.passed or report.failed:
            return False
        has_tests = any(tests_in(path, as_text(raw)) for path, raw in put_back.items() if raw)
        # Jest and Vitest count what a filter leaves out as skipped.
        skips = report.skipped and not (is_filtered and report.runner in JAVASCRIPT)
        return not skips and (is_filtered or not has_tests)

    def _is_new(self, place: str, test: str, put_back: Replacing) -> bool:
        """Whether an operand names only what the accepted tests lack."""
        if test and (accepted := put_back.get(place)):
            return not re.search(rf"\b{re.escape(test)}\b", as_text(accepted))
        # Jest and Vitest look for their operands anywhere in a path.
        held = [path for path in {*self.baseline.now, *put_back} if place in path]
        return place != "." and bool(held) and all(put_back.get(p, b"") is None for p in held)

    def _has_no_test(self, put_back: Replacing) -> bool:
        """Some runners fail where they find none, as in a project's first task."""
        parts = self.parts
        if not parts.recipe.invocations or parts.targets or any(put_back.values()):
            return False
        left = (path for path in self.baseline.now if path not in put_back)
        return not any(role_of(path) is Role.TEST or parts.is_mixed(path) for path in left)

    def _vouched_text(self, path: str) -> str | None:
        baseline = self.baseline
        if baseline.is_accepted(path, vouched=True):
            return working_files(self.call.project.root)(path)
        try:
            raw = baseline.accepted(path, vouched=True)
        except Unavailable as unavailable:
            raw = unavailable.nearest
        return None if raw is None else as_text(raw)


def _was_not_found(run: CheckRun) -> bool:
    report = run.report
    if run.doubt or report is None or report.cut_short or report.cases:
        return False
    # unittest counts a name that it cannot find as an error.
    return not report.failed or (report.runner is Runner.UNITTEST and "no attribute" in run.output)


def _passes(run: CheckRun) -> int:
    return run.report.passed if run.report else 0


def _objection(run: CheckRun) -> str:
    if run.doubt:
        return f"The accepted tests could not be run on the new code. {run.doubt}"
    failed = [*run.report.failures, *run.report.unloaded] if run.report else []
    named = f" Failed: {shorten(', '.join(failed), 400)}." if failed else ""
    return (
        f"With the accepted tests put back, {run.reason}{named} The end of its output, as data:\n"
        f"{run.output.strip()[-_SHOWN_OUTPUT:]}"
    )


class AcceptedChecks:
    def __init__(self, call: Any) -> None:
        self._call = call

    def require(self, command: str) -> object:
        from memwarden.tasks.accepted.guard import require_accepted

        return require_accepted(self._call, command)

"""After an agent's own tool has run, whether or not it succeeded."""

from datetime import datetime

from memwarden.call import Apply, Call
from memwarden.evidence.tree import tree_digest
from memwarden.hooks.action import Action
from memwarden.hooks.authorship import Update
from memwarden.hooks.before import window_id
from memwarden.hooks.compare import Suspicion, Verdict, changed_at, judge, judge_checkout
from memwarden.hooks.protected import compared_after_edit, compared_files
from memwarden.hooks.state import Sight, Window, take_sight, watch_of
from memwarden.hooks.versions import History, branch_tips
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.accepted.guard import changed_files

_CLOCK_SLACK_SECONDS = 5


def after_tool(call: Call, action: Action, began: float | None) -> Apply:
    """`began` is when the tool really started, if the client says: it may have awaited consent."""
    # Only here and for a command that names us is the shell grammar needed.
    from memwarden.hooks.shell.meaning import Effect, effect_of, may_write
    from memwarden.hooks.shell.programs import find_programs

    window = call.read.record(Window, window_id(call, action))
    before = window.before if window else watch_of(call, call.read).last
    now, programs = take_sight(call), find_programs(action.command)
    effect = effect_of(programs)
    if before is None or action.kind == "check" or effect is Effect.SET_UP:
        verdict = Verdict()
    elif effect is Effect.HISTORY:
        verdict = judge_checkout(call, before, now)
    else:
        history = History(call.project, window.tips if window else branch_tips(call.project))
        names, used_git = _within_reach(call, action, window, began), effect is not Effect.ANY
        verdict = judge(call, Suspicion(before, history, names, used_git), now)
    if window and window.tree and effect is not Effect.HISTORY and window.tree != tree_digest(call):
        call.pending.note(compliance="Files were changed with no mode declared.")
    update = _close(call, window, now)
    if action.background or programs.detaches:
        files = compared_files(call.project).items()
        update.background_targets = [
            name for name, path in files if may_write(action.command, programs, path.name)
        ]

    def apply(change: Change) -> Json:
        update.apply(change)
        return {"for_agent": verdict.apply(change)}

    return apply


def _close(call: Call, window: Window | None, now: Sight) -> Update:
    claimed = watch_of(call, call.read).agents_files
    written = [path for path in changed_files(call) if path not in claimed]
    return Update(call, now, written=written, closed=[window] if window else [])


def _within_reach(
    call: Call, action: Action, window: Window | None, began: float | None
) -> list[str]:
    """Not a file that changed while the client was still asking the person for consent."""
    files = compared_files(call.project)
    if action.kind == "edit":
        return compared_after_edit(call.project, action)
    if window is None or began is None:
        return list(files)
    asked = datetime.fromisoformat(window.opened_at).timestamp()
    running = began - _CLOCK_SLACK_SECONDS
    return [name for name, path in files.items() if not asked < (changed_at(path) or 0) < running]

"""Before an agent's own tool runs."""

import os
from dataclasses import replace
from pathlib import Path

from memwarden.call import Apply, Call
from memwarden.enforcement import Code, Mode, Needs
from memwarden.enforcement.modes import admission
from memwarden.evidence.tree import tree_digest
from memwarden.hooks.action import Action
from memwarden.hooks.authorship import Update, credit_the_person
from memwarden.hooks.compare import judge_background
from memwarden.hooks.protected import compared_after_edit, objection
from memwarden.hooks.session import Matching, as_the_agent
from memwarden.hooks.state import Window
from memwarden.hooks.versions import branch_tips
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tasks.accepted.guard import remember_first_sight
from memwarden.tasks.accepted.roles import is_watched
from memwarden.tasks.board import read_board
from memwarden.text.canonical import short_hash


def before_tool(call: Call, client: str, action: Action, matching: Matching) -> Apply:
    agent = as_the_agent(call, matching)
    if refusal := objection(call.project, call.site.home, client, action):
        call.gate.refuse(refusal.code, refusal.reason, refusal.remedy)
    paths = _in_project(call, action)
    if paths:
        _require_authority(agent)
        call.pending.note(edited=paths)
    watched = list(filter(is_watched, paths))
    if watched:
        remember_first_sight(call)
    if action.kind == "edit" and not compared_after_edit(call.project, action):
        return _note_edit(call, watched)
    return _open_window(call, action, undeclared=agent.mode is None)


def window_id(call: Call, action: Action) -> str:
    return short_hash(call.site.worktree, call.session.id, action.use_id)


def _in_project(call: Call, action: Action) -> list[str]:
    root = call.project.root
    real = {Path(os.path.realpath(path)) for path in action.paths}
    return sorted(path.relative_to(root).as_posix() for path in real if path.is_relative_to(root))


def _require_authority(agent: Call) -> None:
    needed = agent.policy.hooks.edits
    if needed == "free":
        return
    needs = Needs(Mode.GUARDED)
    agent.gate.enforce(admission(needs, replace(agent.rights, queried=True)))
    if needed == "task":
        board = read_board(agent)
        # Editing is how a conflicted task file gets repaired.
        if board.authority != "authorized" and not board.problem:
            reason = "Editing files here needs an unfinished, approved task, and there is none."
            agent.gate.refuse(Code.NO_TASK_AUTHORITY, reason)


def _note_edit(call: Call, watched: list[str]) -> Apply:
    """The frequent case, so it looks at no file."""

    def apply(change: Change) -> Json:
        if watched:
            Update(call, written=watched).apply(change)
        return {}

    return apply


def _open_window(call: Call, action: Action, undeclared: bool) -> Apply:
    verdict = judge_background(call)
    update = credit_the_person(call)
    assert update.sight is not None
    ours = action.kind == "check"
    window = Window(
        id=window_id(call, action),
        scope=call.site.worktree,
        session=call.session.id,
        opened_at=call.at,
        before=update.sight,
        tips=[] if ours else branch_tips(call.project),
        tree=tree_digest(call) if undeclared and not ours else None,
    )

    def apply(change: Change) -> Json:
        update.apply(change)
        change.put(window)
        return {"for_agent": verdict.apply(change)}

    return apply

"""Judge how the protected files differ from an earlier sight of them."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from memwarden.call import Call
from memwarden.enforcement import Code
from memwarden.hooks.protected import compared_files, read_if_present
from memwarden.hooks.settings import HookSettings, read_hook_settings
from memwarden.hooks.state import Sight, policy_digest, take_sight, watch_of
from memwarden.hooks.versions import History, branch_tips, left_by_git, versions
from memwarden.ledger.change import Change
from memwarden.project.layout import POLICY_FILE
from memwarden.tasks.watched import AgentEdits, agent_wrote, survey

_REMEMBERED_LINES = 1000


@dataclass(frozen=True)
class Suspicion:
    before: Sight
    history: History
    names: Collection[str]
    """The protected files that the agent can have changed."""
    used_git: bool = False


@dataclass(frozen=True)
class Verdict:
    edits: AgentEdits | None = None
    new_lines: Collection[str] = ()

    def apply(self, change: Change) -> str:
        """Returns what the agent should be told, beside any violation."""
        if self.edits is None:
            return ""
        self.edits.apply(change)
        if not self.edits.proposed:
            return ""
        watch = watch_of(self.edits.call, change)
        lines = list(dict.fromkeys([*watch.agents_lines, *self.new_lines]))[-_REMEMBERED_LINES:]
        change.put(watch.model_copy(update={"agents_lines": lines}))
        return (
            "memwarden: tasks that you write in the task file are `proposed` until the person "
            "approves them. Use task_add instead."
        )


def changed_at(path: Path) -> float | None:
    """The inode's time, which a command cannot set."""
    try:
        return max(os.lstat(path).st_ctime, path.stat().st_ctime)
    except OSError:
        return None


def judge(call: Call, suspicion: Suspicion, now: Sight) -> Verdict:
    verdict, before = Verdict(), suspicion.before
    for name, path in compared_files(call.project).items():
        if name not in suspicion.names:
            continue
        if name == POLICY_FILE:
            if now.policy != before.policy:
                _judge_policy(call, suspicion, now.policy)
        elif path == call.project.tasks_path:
            if now.tasks != before.tasks:
                verdict = _judge_tasks(call, suspicion, name, now)
        else:
            old, new = (sight.settings.get(name, HookSettings()) for sight in (before, now))
            if new.weakens(old):
                _judge_settings(call, suspicion, name, new)
    return verdict


def judge_checkout(call: Call, before: Sight, now: Sight) -> Verdict:
    """Whatever git brings back is in order, but for task lines that an agent once committed."""
    known = _without_agents_lines(call, now.tasks)
    if known == now.tasks:
        return Verdict()
    return Verdict(replace(agent_wrote(call, [before.tasks, known]), forged=[]))


def judge_background(call: Call) -> Verdict:
    """A person works beside a command left running, so only files that it named are its doing."""
    watch = watch_of(call, call.read)
    if not (watch.last and watch.background_targets and call.at < watch.background_until):
        return Verdict()
    history = History(call.project, branch_tips(call.project))
    return judge(call, Suspicion(watch.last, history, watch.background_targets), take_sight(call))


def _vouched_for(call: Call, suspicion: Suspicion, name: str) -> list[bytes]:
    found = suspicion.history.all_versions(name)
    if suspicion.used_git and left_by_git(call.project, name):
        found.append(read_if_present(call.project.root / name) or b"")
    return found


def _judge_policy(call: Call, suspicion: Suspicion, now: str) -> None:
    known = [*call.site.policies.versions(), *_vouched_for(call, suspicion, POLICY_FILE)]
    if now and now in (watch_of(call, call.read).persons_policy, *map(policy_digest, known)):
        return
    if not now and None in suspicion.history.checked_out(POLICY_FILE):
        return
    if not now and suspicion.used_git and not versions(call.project, POLICY_FILE, ["HEAD"]):
        return
    what = "changed to a version that nobody trusted or committed" if now else "deleted"
    _accuse(call, POLICY_FILE, f"{POLICY_FILE} was {what}, by an agent's command.", now)


def _judge_settings(call: Call, suspicion: Suspicion, name: str, now: HookSettings) -> None:
    read = partial(read_hook_settings, Path(name))
    known = map(read, _vouched_for(call, suspicion, name))
    # Nearly every project's history has a version with none of our hooks: that vouches for nothing.
    if now in known and (suspicion.used_git or (now.entries and not now.switched_off)):
        return
    if now in map(read, suspicion.history.checked_out(name)):
        return
    reason = f"An agent's command removed, changed or turned off memwarden's hooks in {name}."
    if not now.switched_off:
        reason += " `memwarden init` puts them back."
    _accuse(call, name, reason, repr(now))


def _judge_tasks(call: Call, suspicion: Suspicion, name: str, now: Sight) -> Verdict:
    # Only the tips: a task that was once ticked, or was deleted long ago, approves nothing today.
    known = suspicion.history.current_versions(name)
    if suspicion.used_git:
        known += _vouched_for(call, suspicion, name)
    surveys = [suspicion.before.tasks]
    surveys += (_without_agents_lines(call, survey(call, raw)) for raw in known)
    edits = agent_wrote(call, surveys)
    for task in edits.forged:
        # Marking a line "(proposed)" changes the file once more, and that is no second tick.
        marked = task.item.proposed or task in edits.proposed
        when = None if marked else changed_at(call.project.tasks_path)
        reason = f"An agent ticked {task.id} in {name} itself. It shows as `unverified`."
        call.pending.violation(
            Code.TICK_FORGED, reason, f"tick:{call.site.worktree}:{task.id}:{when}"
        )
    return Verdict(edits, set(now.tasks).difference(*surveys))


def _without_agents_lines(call: Call, tasks: dict[str, bool]) -> dict[str, bool]:
    theirs = set(watch_of(call, call.read).agents_lines)
    return {line: ticked for line, ticked in tasks.items() if line not in theirs}


def _accuse(call: Call, name: str, reason: str, state: str) -> None:
    path = call.project.root / name
    when = changed_at(path) or changed_at(path.parent)
    call.pending.violation(Code.PROTECTED_FILE_CHANGED, reason, f"{path}:{state}:{when}")

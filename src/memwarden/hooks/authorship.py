"""Who changed the tests and the tasks: what changes while no agent's tool runs is a person's."""

from collections.abc import Callable

from memwarden.hooks.compare import ProtectedFiles
from memwarden.hooks.state import FileHashes, HookState, RunningTool, Update
from memwarden.ledger.change import Pending
from memwarden.tasks.accepted.files import AcceptedFiles
from memwarden.tasks.watched import Authors


class Authorship:
    def __init__(
        self,
        state: HookState,
        files: ProtectedFiles,
        accepted: AcceptedFiles,
        task_authors: Authors,
        pending: Pending,
        checks_running: Callable[[], bool],
    ) -> None:
        self._state, self._files, self._accepted = state, files, accepted
        self._task_authors, self._pending = task_authors, pending
        self._checks_running = checks_running

    def agent_is_busy(self) -> bool:
        """Whether a tool, a command or a check of an agent's may be writing files now."""
        left_running = self._state.in_background(self._state.worktree())
        return left_running or bool(self._state.running_tools()) or self._checks_running()

    def accept_persons_edits(self, *, between_turns: bool = False) -> Update:
        """Accept what has changed since the last hook, if no agent can have done it."""
        # Files first: a tool that writes one is recorded as running by then.
        changed, now = self._accepted.changed(), self._files.hashes()
        running, worktree = self._state.running_tools(), self._state.worktree()
        last, agents = worktree.last, worktree.agents_files

        def is_over(session: str, at: str) -> bool:
            return self._state.is_over(session, at, between_turns=between_turns)

        update = Update(now, ended=[t for t in running if is_over(t.session, t.opened_at)])
        update.settled = {p: by for p, by in agents.items() if p not in changed and is_over(*by)}
        new = [path for path in changed if path not in agents]
        if not running:
            update.approved_lines = now.tasks
            if last is None or now.policy != last.policy:
                update.persons_policy = now.policy
        if last is None or running or self._state.in_background(worktree) or self._checks_running():
            update.written = new
            return update
        if new:
            self._accepted.accept_persons_edits(new)
            self._pending.note(persons_edits=new)
        if now.tasks != last.tasks:
            self._task_authors.person_wrote(last.tasks)
        return update

    def tool_ended(self, tool: RunningTool | None, now: FileHashes) -> Update:
        """Every test that has changed meanwhile is taken to be the agent's."""
        known = self._state.worktree().agents_files
        written = [path for path in self._accepted.changed() if path not in known]
        return Update(now, written=written, ended=[tool] if tool else [])

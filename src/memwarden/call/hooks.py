"""What a call may use of hooks/."""

from functools import cached_property
from typing import TYPE_CHECKING

from memwarden.call.memory import MemoryParts
from memwarden.call.tasks import TaskParts

if TYPE_CHECKING:
    from memwarden.hooks.authorship import Authorship
    from memwarden.hooks.compare import ProtectedFiles
    from memwarden.hooks.reports import Briefing
    from memwarden.hooks.state import HookState


class HookParts(MemoryParts, TaskParts):
    """Each part is built when it is first asked for."""

    @cached_property
    def hook_state(self) -> "HookState":
        from memwarden.hooks.state import HookState

        return HookState(self.read, self.pending, self.site.worktree, self.session, self.now)

    @cached_property
    def protected_files(self) -> "ProtectedFiles":
        from memwarden.hooks.compare import ProtectedFiles

        return ProtectedFiles(
            self.project, self.hook_state, self.task_authors, self.site.policies, self.pending
        )

    @cached_property
    def authorship(self) -> "Authorship":
        from memwarden.hooks.authorship import Authorship

        return Authorship(
            self.hook_state,
            self.protected_files,
            self.accepted_files,
            self.task_authors,
            self.pending,
            lambda: self.checks.running,
        )

    @cached_property
    def briefing(self) -> "Briefing":
        from memwarden.hooks.reports import Briefing

        return Briefing(self.read, self.at, self.tasks, self.standings, self.names)

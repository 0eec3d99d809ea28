"""What a call may use of evidence/."""

from functools import cached_property
from typing import TYPE_CHECKING

from memwarden.call.context import Basics

if TYPE_CHECKING:
    from memwarden.evidence.commands.allow import AllowList
    from memwarden.evidence.commands.checks import Checks
    from memwarden.evidence.freshness import Rechecker
    from memwarden.evidence.named import Names
    from memwarden.evidence.proof import Evidence
    from memwarden.evidence.sources import Sources
    from memwarden.evidence.tree import Tree


class EvidenceParts(Basics):
    """Each part is built when it is first asked for."""

    @cached_property
    def tree(self) -> "Tree":
        from memwarden.evidence.file_ids import FileIds
        from memwarden.evidence.tree import Tree

        return Tree(
            self.project,
            self.site.worktree,
            self.shared(FileIds),
            self.read,
            self.pending,
            is_remote=self.caller.channel == "http",
        )

    @cached_property
    def allow_list(self) -> "AllowList":
        from memwarden.evidence.commands.allow import AllowList

        return AllowList(
            self.project.root,
            self.in_force,
            self.read,
            self.pending,
            self.gate,
            asked_by=self.caller.label,
            runs_commands=self.commands_allowed,
        )

    @cached_property
    def checks(self) -> "Checks":
        from memwarden.evidence.commands.background import Background, Waiter
        from memwarden.evidence.commands.checks import Checks

        waiter = Waiter(self.shared(Background), self.caller, self.identity)
        return Checks(
            self.project,
            self.site.home,
            self.tree,
            self.allow_list,
            waiter,
            self.pending,
            self.gate,
        )

    @cached_property
    def evidence(self) -> "Evidence":
        from memwarden.evidence.proof import Evidence

        return Evidence(self._sources(), self.tree, self.allow_list, self.checks, self.gate)

    @cached_property
    def rechecker(self) -> "Rechecker":
        from memwarden.evidence.freshness import Rechecker

        return Rechecker(self._sources(), self.tree, self.gate)

    @cached_property
    def names(self) -> "Names":
        from memwarden.evidence.named import Names

        return Names(self.project, self._sources())

    def _sources(self) -> "Sources":
        """Each part has its own: it lists the files once, and a check may run in between."""
        from memwarden.evidence.sources import Cache, Sources

        return Sources(self.project, self.gate, self.shared(Cache))

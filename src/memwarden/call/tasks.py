"""What a call may use of tasks/."""

from functools import cached_property
from typing import TYPE_CHECKING

from memwarden.call.evidence import EvidenceParts

if TYPE_CHECKING:
    from memwarden.tasks.accepted.files import AcceptedFiles
    from memwarden.tasks.accepted.rerun import AcceptedChecks
    from memwarden.tasks.base import Bases
    from memwarden.tasks.history import Contents, History
    from memwarden.tasks.proving import WorkFinder
    from memwarden.tasks.task_list import TaskList
    from memwarden.tasks.watched import Authors
    from memwarden.tasks.work import BaseRuns


class TaskParts(EvidenceParts):
    """Each part is built when it is first asked for."""

    @cached_property
    def tasks(self) -> "TaskList":
        from memwarden.tasks.file import TaskFile
        from memwarden.tasks.task_list import TaskList, current_branch

        return TaskList(
            file=TaskFile(self.project, self.read, self.site.worktree),
            history=self.history,
            tree=self.tree,
            read=self.read,
            pending=self.pending,
            worktree=self.site.worktree,
            branch=lambda: self.site.own_branch(current_branch(self.project)),
            objection_to=lambda line: self.allow_list.objection_to(line),
        )

    @cached_property
    def task_authors(self) -> "Authors":
        from memwarden.tasks.watched import Authors

        return Authors(self.tasks, self.pending)

    @cached_property
    def accepted_files(self) -> "AcceptedFiles":
        from memwarden.tasks.accepted.files import AcceptedFiles, Developer, LastPosition

        site = self.site
        developer = Developer(
            site.worktree, site.keys.public, site.store.is_shared, site.own_branch
        )
        return AcceptedFiles(
            self.project,
            self.tree,
            self.history,
            self._contents,
            self.read,
            self.pending,
            developer,
            self.shared(LastPosition),
        )

    @cached_property
    def accepted_checks(self) -> "AcceptedChecks":
        from memwarden.evidence.commands.recipes import working_files
        from memwarden.tasks.accepted.rerun import AcceptedChecks

        return AcceptedChecks(
            self.accepted_files,
            self._contents,
            self.tree,
            self.allow_list,
            self.checks,
            self.gate,
            working_files(self.project.root),
        )

    @cached_property
    def bases(self) -> "Bases":
        from memwarden.tasks.base import Bases, Occasion

        is_agent = self.caller.channel != "hook" and not self.caller.is_operator
        is_first_call = is_agent and not self.session.counts
        occasion = Occasion(self.site.worktree, self.at, self.session.id, is_first_call)
        return Bases(
            self.project,
            self.tree,
            self.history,
            self._contents,
            self.accepted_files,
            self.read,
            self.pending,
            occasion,
        )

    @cached_property
    def base_runs(self) -> "BaseRuns":
        from memwarden.tasks.work import BaseRuns, RecentRuns

        return BaseRuns(self.checks, self.tree, self.shared(RecentRuns))

    @cached_property
    def work_finder(self) -> "WorkFinder":
        from memwarden.tasks.proving import WorkFinder

        return WorkFinder(self.tasks, self.bases, self.base_runs, self._contents, self.tree)

    @cached_property
    def history(self) -> "History":
        from memwarden.tasks.history import History, KnownCommits

        return History(self.project, self.shared(KnownCommits))

    @cached_property
    def _contents(self) -> "Contents":
        from memwarden.tasks.history import Contents

        return Contents(
            self.project, self.history, self.tree.ids, self.read, self.pending, self.site.worktree
        )

"""What a call may use of tasks/."""

from functools import cached_property
from typing import TYPE_CHECKING

from memwarden.call.evidence import EvidenceParts

if TYPE_CHECKING:
    from memwarden.tasks.accepted.files import AcceptedFiles
    from memwarden.tasks.accepted.rerun import AcceptedChecks
    from memwarden.tasks.base import Bases
    from memwarden.tasks.task_list import TaskList
    from memwarden.tasks.watched import Authors


class TaskParts(EvidenceParts):
    """Each part is built when it is first asked for."""

    @cached_property
    def tasks(self) -> "TaskList":
        from memwarden.tasks.task_list import TaskList

        return TaskList(self)

    @cached_property
    def task_authors(self) -> "Authors":
        from memwarden.tasks.watched import Authors

        return Authors(self)

    @cached_property
    def accepted_files(self) -> "AcceptedFiles":
        from memwarden.tasks.accepted.files import AcceptedFiles

        return AcceptedFiles(self)

    @cached_property
    def accepted_checks(self) -> "AcceptedChecks":
        from memwarden.tasks.accepted.rerun import AcceptedChecks

        return AcceptedChecks(self)

    @cached_property
    def bases(self) -> "Bases":
        from memwarden.tasks.base import Bases

        return Bases(self)

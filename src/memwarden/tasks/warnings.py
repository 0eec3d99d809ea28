"""OLD: forwards until their users have switched."""

from collections.abc import Sequence

from memwarden.call import Call
from memwarden.tasks.task import Task


def check_warnings(call: Call, tasks: Sequence[Task]) -> list[str]:  # OLD
    return call.tasks.warnings(tasks)

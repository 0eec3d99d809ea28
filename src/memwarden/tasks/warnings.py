"""OLD: forwards until their users have switched."""

from collections.abc import Iterable, Sequence

from memwarden.call import Call
from memwarden.tasks.task import Authority 
from memwarden.tasks.task import Board, Task


def check_warnings(call: Call, tasks: Sequence[Task]) -> list[str]:  # OLD
    return call.tasks.warnings(tasks)

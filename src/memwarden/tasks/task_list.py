"""This tree's tasks."""

from typing import Any

from memwarden.tasks import board, warnings, watched
from memwarden.tasks.task import Task


class TaskList:
    def __init__(self, call: Any) -> None:
        self._call = call

    def read(self) -> board.Board:
        return board.read_board(self._call)

    def remember(self) -> None:
        board.remember_tasks(self._call)

    def left_started(self) -> list[Task]:
        return watched.left_started(self._call)

    def warnings(self, tasks: list[Task]) -> list[str]:
        return warnings.check_warnings(self._call, tasks)

"""The accepted files."""

from collections.abc import Iterable
from typing import Any

from memwarden.tasks.accepted import guard


class AcceptedFiles:
    def __init__(self, call: Any) -> None:
        self._call = call

    def changed(self) -> list[str]:
        return guard.changed_files(self._call)

    def accept_persons_edits(self, paths: Iterable[str]) -> None:
        guard.accept_person_edits(self._call, paths)

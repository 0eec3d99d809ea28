"""One line of what `doctor` reports."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warning", "fault"]


@dataclass(frozen=True)
class Diagnosis:
    check: str
    status: Level
    detail: str
    fix: str | None = None

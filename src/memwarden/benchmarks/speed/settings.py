"""The sizes of one run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from memwarden.memory.recall.models import MODEL_VARIABLE


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: str | None
    """An embedding model that is on disk, or None for lexical recall."""
    pylethe: Path | None = None
    """Its `lethe-mcp` command."""
    postgres: Path | None = None
    """The bin folder of a PostgreSQL with pgvector."""
    calls: int = 20_000
    memories: int = 10_000
    large: int = 100_000
    entries: int = 1_000_000
    files: int = 50_000
    samples: int = 200
    starts: int = 15
    """Samples of anything that starts a process."""
    report: Callable[[str], None] = lambda _: None

    @property
    def env(self) -> dict[str, str]:
        return {MODEL_VARIABLE: self.model or "none"}

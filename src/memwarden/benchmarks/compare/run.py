"""Run one system through the chosen suites."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from memwarden.benchmarks.adapters import loading
from memwarden.benchmarks.adapters.interface import AdapterError, capabilities, close
from memwarden.benchmarks.compare.scores import Score
from memwarden.benchmarks.compare.suites import SUITES, Material


@dataclass(frozen=True)
class Column:
    version: str | None = None
    capabilities: list[str] = field(default_factory=list)
    scores: dict[str, Score] = field(default_factory=dict)
    not_run: str | None = None
    """The cause, for a system that could not be started."""


def measure(
    name: str,
    suites: Iterable[str],
    material: Material,
    peers: Path | None,
    progress: Callable[[str], None],
) -> Column:
    try:
        adapter = loading.load(name, peers)
    except AdapterError as error:
        return Column(not_run=str(error))
    scores: dict[str, Score] = {}
    try:
        for suite in suites:
            progress(f"{name}: {suite}")
            scores.update(SUITES[suite](adapter, material))
    finally:
        close(adapter)
    version = getattr(adapter, "version", None)
    return Column(version and str(version), sorted(capabilities(adapter)), scores)

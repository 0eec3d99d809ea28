"""Run the published scenarios and task evaluations with the benchmark's own runners."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

from mnemebrain_benchmark.scenarios.loader import load_bmb_scenarios
from mnemebrain_benchmark.system_runner import SystemBenchmarkRunner
from mnemebrain_benchmark.task_evals.long_horizon_qa import load_qa_scenarios
from mnemebrain_benchmark.task_evals.preference_tracking import load_preference_scenarios
from mnemebrain_benchmark.task_evals.runner import TaskEvalRunner

from memwarden.benchmarks.beliefs.adapter import Memwarden
from memwarden.benchmarks.beliefs.stub import EmptyStub


@dataclass(frozen=True)
class Tally:
    passed: int
    total: int

    def __str__(self) -> str:
        return f"{self.passed} of {self.total}"


@dataclass(frozen=True)
class SystemScore:
    scenarios: Tally
    skipped: int
    failed: list[str]
    categories: dict[str, Tally]
    tasks: dict[str, Tally]


@dataclass(frozen=True)
class Report:
    recall: str
    systems: dict[str, SystemScore]


def run() -> Report:
    with closing(Memwarden()) as ours:
        systems = {system.name(): _score(system) for system in (ours, EmptyStub())}
        return Report(ours.recall_method(), systems)


def _score(system: Any) -> SystemScore:
    scores = SystemBenchmarkRunner().run_all([system], load_bmb_scenarios())[system.name()]
    categories = dict.fromkeys(score.category for score in scores)
    tasks = {"preference tracking": load_preference_scenarios, "long-horizon QA": load_qa_scenarios}
    return SystemScore(
        scenarios=_tally(scores),
        skipped=sum(score.skipped for score in scores),
        failed=[score.scenario_name for score in scores if score.score() != 1],
        categories={c: _tally([s for s in scores if s.category == c]) for c in categories},
        tasks={name: _task(system, load()) for name, load in tasks.items()},
    )


def _tally(scores: list[Any]) -> Tally:
    """A scenario passes only if every one of its checks does."""
    return Tally(sum(score.score() == 1 for score in scores), len(scores))


def _task(system: Any, scenarios: list[Any]) -> Tally:
    scores = TaskEvalRunner().run_all([system], scenarios).scores[system.name()]
    return Tally(sum(score.correct for score in scores), sum(score.total for score in scores))

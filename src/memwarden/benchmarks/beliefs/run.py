"""Run the published Belief Maintenance Benchmark with its own runners, on us and on a stub."""

from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from mnemebrain_benchmark import interface as bmb
from mnemebrain_benchmark.scenarios.loader import load_bmb_scenarios
from mnemebrain_benchmark.system_runner import SystemBenchmarkRunner
from mnemebrain_benchmark.task_evals.long_horizon_qa import load_qa_scenarios
from mnemebrain_benchmark.task_evals.preference_tracking import load_preference_scenarios
from mnemebrain_benchmark.task_evals.runner import TaskEvalRunner

from memwarden.benchmarks.scratch import Session

Json = dict[str, Any]
_AGAINST = ("attacks", "attacking", "negative")
_HOPS = 2


def _memory(handle: str) -> str:
    """A handle is a memory's id, then the ids of the evidence that one `store` gave it."""
    return handle.split()[0]


class Memwarden(bmb.MemorySystem):  # type: ignore[misc]
    def __init__(self) -> None:
        self._session = Session()
        self._ids: dict[str, str] = {}
        self._sandboxes: list[dict[str, bool]] = []

    def name(self) -> str:
        return "memwarden"

    def capabilities(self) -> set[Any]:
        return set(bmb.Capability)

    def recall_method(self) -> str:
        return str(self._session.call("memory_status")["recall"])

    def reset(self) -> None:
        self.close()
        self._session, self._ids, self._sandboxes = Session(), {}, []

    def close(self) -> None:
        self._session.close()

    def store(self, claim: str, evidence: list[Json]) -> Any:
        """The benchmark names a belief by its exact text, where the tools take an id."""
        merged, conflicts = claim in self._ids, []
        if not merged:
            written = self._session.call("memory_write", type="claim", summary=claim)
            self._ids[claim], conflicts = written["memory"]["id"], written["conflicts"]
        memory_id = self._ids[claim]
        handle = " ".join([memory_id, *self._add(memory_id, evidence)])
        explained = self._explain(memory_id)
        belief = explained["belief"]
        return bmb.StoreResult(
            belief_id=handle,
            merged=merged,
            contradiction_detected=belief["state"] == "both" or bool(conflicts),
            truth_state=belief["state"],
            confidence=belief["confidence"],
            was_separated=not merged and bool(explained["look_alikes"]),
            memory_tier=belief["tier"],
        )

    def revise(self, belief_id: str, evidence: list[Json]) -> Any:
        self._add(_memory(belief_id), evidence)
        belief = self._explain(belief_id)["belief"]
        return bmb.ReviseResult(belief_id, belief["state"], belief["confidence"], 0)

    def retract(self, evidence_id: str) -> Any:
        """Undo one `store`: its evidence, and the memory too if no other `store` gave it any."""
        memory_id, *given = evidence_id.split()
        before = self._explain(memory_id)["belief"]["state"]
        for other in given:
            self._session.call("memory_revise", id=memory_id, action="retract", other=other)
        added = self._explain(memory_id)["evidence"][1:]
        if all("retracted_at" in item for item in added):
            self._session.call("memory_revise", id=memory_id, action="retract")
        return bmb.RetractResult(1, int(before != self._explain(memory_id)["belief"]["state"]))

    def add_attack(self, attacker_id: str, target_id: str, attack_type: str, weight: float) -> Any:
        target, other = _memory(target_id), _memory(attacker_id)
        attack = self._session.call(
            "memory_revise", id=target, action="attack", other=other, weight=weight
        )
        return bmb.AttackResult(attack["evidence"], attacker_id, target_id)

    def query(self, claim: str) -> list[Any]:
        return self._query(claim, hops=0)

    def query_multihop(self, query: str) -> list[Any]:
        return self._query(query, hops=_HOPS)

    def explain(self, claim: str) -> Any:
        hit = next((hit for hit in self.query(claim) if hit.claim == claim), None)
        if hit is None:
            return bmb.ExplainResult(claim, False, 0, 0, None, None)
        added = self._explain(hit.belief_id)["evidence"][1:]
        stances = [item["stance"] for item in added if "retracted_at" not in item]
        return bmb.ExplainResult(
            claim=claim,
            has_evidence=bool(added),
            supporting_count=stances.count("support"),
            attacking_count=stances.count("attack"),
            truth_state=hit.truth_state,
            confidence=hit.confidence,
            expired_count=len(added) - len(stances),
        )

    def set_time_offset_days(self, days: int) -> None:
        self._session.ahead = timedelta(days)

    def consolidate(self) -> Any:
        made = len(self._session.call("sleep")["summaries"])
        return bmb.ConsolidateResult(made, episodics_pruned=0, clusters_found=made)

    def get_memory_tier(self, belief_id: str) -> Any:
        explained = self._explain(belief_id)
        sources = len(explained["derived_from"])
        return bmb.MemoryTierResult(belief_id, explained["belief"]["tier"], sources)

    def sandbox_fork(self, scenario_label: str = "") -> Any:
        self._sandboxes.append({})
        return bmb.SandboxResult(str(len(self._sandboxes) - 1), "neither", True)

    def sandbox_assume(self, sandbox_id: str, belief_id: str, truth_state: str) -> Any:
        self._sandboxes[int(sandbox_id)][_memory(belief_id)] = truth_state == "true"
        return self.sandbox_resolve(sandbox_id, belief_id)

    def sandbox_resolve(self, sandbox_id: str, belief_id: str) -> Any:
        before = self._explain(belief_id)
        supposed = self._explain(belief_id, self._sandboxes[int(sandbox_id)])
        after = self._explain(belief_id)
        unchanged = all(before[part] == after[part] for part in ("belief", "changes"))
        state = supposed["what_if" if "what_if" in supposed else "belief"]["state"]
        return bmb.SandboxResult(sandbox_id, state, unchanged)

    def sandbox_discard(self, sandbox_id: str) -> None:
        self._sandboxes[int(sandbox_id)].clear()

    def _add(self, memory_id: str, evidence: list[Json]) -> list[str]:
        return [
            self._session.call(
                "memory_revise",
                id=memory_id,
                action="attack" if item.get("polarity") in _AGAINST else "support",
                note=item.get("content"),
                weight=item.get("weight"),
                reliability=item.get("reliability"),
            )["evidence"]
            for item in evidence
        ]

    def _explain(self, handle: str, assume: dict[str, bool] | None = None) -> Json:
        return self._session.call("memory_explain", id=_memory(handle), assume=assume).data

    def _query(self, text: str, hops: int) -> list[Any]:
        hits = self._session.call("memory_query", query=text, hops=hops)["memories"]
        beliefs = (self._explain(hit["id"])["belief"] for hit in hits)
        return [
            bmb.QueryResult(hit["id"], hit["summary"], belief["confidence"], belief["state"])
            for hit, belief in zip(hits, beliefs, strict=True)
        ]


class EmptyStub(bmb.MemorySystem):  # type: ignore[misc]
    def name(self) -> str:
        return "empty stub"

    def capabilities(self) -> set[Any]:
        return set(bmb.Capability)

    def reset(self) -> None:
        """There is nothing to clear."""

    def store(self, claim: str, evidence: list[Any]) -> Any:
        return bmb.StoreResult("", False, False, "true", 1.0)

    def query(self, claim: str) -> list[Any]:
        return [bmb.QueryResult("", "", 1.0, "true")]

    def query_multihop(self, query: str) -> list[Any]:
        return self.query(query)

    def retract(self, evidence_id: str) -> Any:
        return bmb.RetractResult(0, 0)

    def explain(self, claim: str) -> Any:
        return bmb.ExplainResult(claim, False, 0, 0, None, None)

    def revise(self, belief_id: str, evidence: list[Any]) -> Any:
        return bmb.ReviseResult(belief_id, "true", 1.0, 0)

    def consolidate(self) -> Any:
        return bmb.ConsolidateResult(0, 0, 0)

    def sandbox_fork(self, scenario_label: str = "") -> Any:
        return bmb.SandboxResult("", "false", True)

    def sandbox_assume(self, sandbox_id: str, belief_id: str, truth_state: str) -> Any:
        return self.sandbox_fork()

    def sandbox_resolve(self, sandbox_id: str, belief_id: str) -> Any:
        return self.sandbox_fork()

    def sandbox_discard(self, sandbox_id: str) -> None:
        """There is nothing to discard."""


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

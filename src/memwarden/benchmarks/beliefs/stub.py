"""A system that stores nothing and gives one fixed answer to each method."""

from typing import Any

from mnemebrain_benchmark import interface as bmb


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

"""One cycle: planned outside any transaction, then applied, checked, and kept or rolled back."""

from dataclasses import asdict, dataclass, replace

from memwarden.call import Call
from memwarden.ledger.change import Change
from memwarden.memory.beliefs.conflicts import set_stage
from memwarden.memory.beliefs.disputes import unresolved
from memwarden.memory.beliefs.records import CLOSED, DATED, OPEN, Conflict
from memwarden.memory.sleep import disuse
from memwarden.memory.sleep.episodes import consolidate
from memwarden.memory.sleep.health import measure
from memwarden.memory.sleep.pairs import PairSearch
from memwarden.memory.sleep.records import Cycle, Progress, Restaging, progress_in
from memwarden.memory.sleep.safeguard import Safeguard
from memwarden.store.models import Json, Memory


@dataclass(frozen=True)
class Plan:
    examined: int
    questions: int
    restaged: list[Restaging]
    summaries: list[Memory]
    outdated: list[Memory]
    demoted: list[Memory]
    revived: list[Memory]

    @property
    def touched(self) -> list[str]:
        """The memories that it concerns, and must leave as recallable as it found them."""
        sources = [i for summary in self.summaries for i in summary.derived_from]
        sides = [i for step in self.restaged for i in step.conflict.memories]
        return [*(rule.id for rule in self.demoted), *sides, *sources]

    def describe(self) -> Json:
        def pairs(*stages: str, new: bool = False) -> list[list[str]]:
            steps = (s for s in self.restaged if s.after in stages and not (new and s.before))
            return [step.conflict.memories for step in steps]

        return {
            "conflicts": pairs(OPEN, DATED, new=True),
            "dated_pairs": pairs(DATED),
            "compatible": pairs(CLOSED),
            "summaries": [
                {"id": m.id, "summary": m.summary, "derived_from": m.derived_from}
                for m in self.summaries
            ],
            "outdated": [summary.id for summary in self.outdated],
            "demoted": [rule.id for rule in self.demoted],
            "revived": [rule.id for rule in self.revived],
            "judge_questions": self.questions,
        }


def plan_cycle(call: Call) -> Plan:
    search = PairSearch(call, progress_in(call.read).examined)
    search.run()
    raised = [step.conflict for step in search.restaged if step.after in (OPEN, DATED)]
    conflicts = [*raised, *(dispute.conflict for dispute in unresolved(call))]
    grouped = consolidate(call, {i for conflict in conflicts for i in conflict.memories})
    demoted, revived = disuse.sort_rules(call)
    return Plan(
        examined=search.examined,
        questions=search.questions,
        restaged=search.restaged,
        summaries=grouped.summaries,
        outdated=grouped.outdated,
        demoted=demoted,
        revived=revived,
    )


def carry_out(call: Call, change: Change, plan: Plan) -> Json:
    plan = _still_due(call, change, plan)
    before, progress = measure(call), progress_in(change)
    safeguard = Safeguard(call, plan.touched, len(plan.summaries) - len(plan.outdated))
    for step in plan.restaged:
        set_stage(change, step.conflict, step.after)
    for summary in plan.outdated:
        marked = summary.attributes | {"outdated": True}
        change.put(replace(summary, state="released", retired_at=call.at, attributes=marked))
    for summary in plan.summaries:
        change.put(summary)
    for rule in plan.demoted:
        change.put(disuse.with_demotion(rule, call.at))
    for rule in plan.revived:
        change.put(disuse.with_demotion(rule, None))
    safeguard.check(found={step.conflict.id for step in plan.restaged if step.before is None})
    _remember(call, change, plan, progress)
    return plan.describe() | {"health_before": asdict(before), "health": asdict(measure(call))}


def _still_due(call: Call, change: Change, plan: Plan) -> Plan:
    """Calls went on while it was planned: leave out whatever they changed, purged or settled."""

    def all_live(ids: list[str]) -> bool:
        return sum(memory.is_live(call.at) for memory in change.memories(ids)) == len(ids)

    def is_due(step: Restaging) -> bool:
        known = change.record(Conflict, step.conflict.id)
        at_same_stage = (known.scope if known else None) == step.before
        return at_same_stage and (step.after is None or all_live(step.conflict.memories))

    def unchanged(memories: list[Memory]) -> list[Memory]:
        return [memory for memory in memories if change.memory(memory.id) == memory]

    return replace(
        plan,
        restaged=[step for step in plan.restaged if is_due(step)],
        summaries=[summary for summary in plan.summaries if all_live(summary.derived_from)],
        outdated=unchanged(plan.outdated),
        demoted=unchanged(plan.demoted),
        revived=unchanged(plan.revived),
    )


def _remember(call: Call, change: Change, plan: Plan, progress: Progress) -> None:
    change.put(Progress(examined=plan.examined, at=call.at))
    if plan.restaged or plan.summaries or plan.outdated or plan.demoted or plan.revived:
        cycle = Cycle(
            at=call.at,
            examined_before=progress.examined,
            restaged=plan.restaged,
            summaries=[summary.id for summary in plan.summaries],
            outdated=[summary.id for summary in plan.outdated],
            demoted=[rule.id for rule in plan.demoted],
            revived={rule.id: rule.attributes[disuse.DEMOTED] for rule in plan.revived},
        )
        change.put(cycle)

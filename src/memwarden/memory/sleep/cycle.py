"""One cycle: planned outside any transaction, then applied and checked, and perhaps undone."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta

from memwarden.enforcement import Gate
from memwarden.enforcement import memory as rules
from memwarden.ledger.change import Change
from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.conflicts import set_stage
from memwarden.memory.beliefs.records import CLOSED, DATED, OPEN, Conflict, erase_beliefs, is_backed
from memwarden.memory.beliefs.truth import Beliefs
from memwarden.memory.recall.search import Search
from memwarden.memory.sleep.episodes import consolidate
from memwarden.memory.sleep.health import HealthMeter, Safeguard
from memwarden.memory.sleep.pairs import PairSearch
from memwarden.memory.sleep.records import Cycle, Progress, Restaging, progress_in
from memwarden.memory.standing import RULE_TYPES
from memwarden.project.policy import Judge
from memwarden.store.models import Json, Memory
from memwarden.store.rows import Where
from memwarden.store.search import last_used
from memwarden.text.canonical import timestamp

_PROBES = 16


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
        """A sample of the memories that it concerns, which recall must still find after it."""
        sources = [i for summary in self.summaries for i in summary.derived_from]
        sides = [i for step in self.restaged for i in step.conflict.memories]
        ids = list(dict.fromkeys([*(rule.id for rule in self.demoted), *sides, *sources]))
        return ids[:: len(ids) // _PROBES + 1]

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


@dataclass
class Sleep:
    read: Reader
    now: str
    gate: Gate
    beliefs: Beliefs
    search: Search
    health: HealthMeter
    judge: Judge | None
    progress: Callable[[str], None]

    def plan(self) -> Plan:
        pairs = PairSearch(
            self.read,
            self.now,
            self.beliefs,
            self.search,
            self.judge,
            self.progress,
            progress_in(self.read).examined,
        )
        pairs.run()
        raised = [step.conflict for step in pairs.restaged if step.after in (OPEN, DATED)]
        conflicts = [*raised, *(dispute.conflict for dispute in self.beliefs.unresolved())]
        grouped = consolidate(
            self.read,
            self.now,
            self.progress,
            {i for conflict in conflicts for i in conflict.memories},
        )
        demoted, revived = self.sort_rules()
        return Plan(
            examined=pairs.examined,
            questions=pairs.questions,
            restaged=pairs.restaged,
            summaries=grouped.summaries,
            outdated=grouped.outdated,
            demoted=demoted,
            revived=revived,
        )

    def carry_out(self, change: Change, plan: Plan) -> Json:
        plan = self._still_due(change, plan)
        before, progress = self.health.measure(), progress_in(change)
        gained = len(plan.summaries) - len(plan.outdated)
        touched = change.memories(plan.touched)
        safeguard = Safeguard(self.health, self.beliefs, self.search, touched, gained)
        for step in plan.restaged:
            set_stage(change, step.conflict, step.after)
        for summary in plan.outdated:
            marked = summary.attributes | {"outdated": True}
            change.put(replace(summary, state="released", retired_at=self.now, attributes=marked))
        for summary in plan.summaries:
            change.put(summary)
        for rule in plan.demoted:
            change.put(with_demotion(rule, self.now))
        for rule in plan.revived:
            change.put(with_demotion(rule, None))
        found = {step.conflict.id for step in plan.restaged if step.before is None}
        # A BLOCK rolls the transaction back.
        self.gate.enforce(rules.finishing_sleep(*safeguard.before_and_after(found)))
        self._remember(change, plan, progress)
        return plan.describe() | {
            "health_before": asdict(before),
            "health": asdict(self.health.measure()),
        }

    def sort_rules(self) -> tuple[list[Memory], list[Memory]]:
        """The rules to demote, and the demoted ones to revive."""
        live = list(self.read.scan(Where(types=RULE_TYPES, live=True)))
        used = last_used(self.read.connection, [rule.seq for rule in live])
        since = timestamp(datetime.fromisoformat(self.now) - _UNUSED_FOR)

        def is_idle(rule: Memory) -> bool:
            return may_demote(rule) and max(rule.created_at, used.get(rule.seq, "")) <= since

        return (
            [r for r in live if is_idle(r) and DEMOTED not in r.attributes and r.is_live(self.now)],
            [r for r in live if not is_idle(r) and DEMOTED in r.attributes],
        )

    def _still_due(self, change: Change, plan: Plan) -> Plan:
        """Leave out whatever other calls changed, purged or settled while it was planned."""

        def all_live(ids: list[str]) -> bool:
            return sum(memory.is_live(self.now) for memory in change.memories(ids)) == len(ids)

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

    def _remember(self, change: Change, plan: Plan, progress: Progress) -> None:
        change.put(Progress(examined=plan.examined, at=self.now))
        if plan.restaged or plan.summaries or plan.outdated or plan.demoted or plan.revived:
            cycle = Cycle(
                at=self.now,
                examined_before=progress.examined,
                restaged=plan.restaged,
                summaries=[summary.id for summary in plan.summaries],
                outdated=[summary.id for summary in plan.outdated],
                demoted=[rule.id for rule in plan.demoted],
                revived={rule.id: rule.attributes[DEMOTED] for rule in plan.revived},
            )
            change.put(cycle)


DEMOTED = "demoted_at"
_UNUSED_FOR = timedelta(days=90)


def may_demote(rule: Memory) -> bool:
    return not (rule.pinned or is_backed(rule))


def with_demotion(rule: Memory, at: str | None) -> Memory:
    attributes = {name: value for name, value in rule.attributes.items() if name != DEMOTED}
    return replace(rule, attributes=attributes | ({DEMOTED: at} if at else {}))


def undo_cycle(change: Change, cycle: Cycle, now: str) -> Json:
    """Revert it, where nobody has changed its work since."""
    change.delete(cycle)
    change.put(Progress(examined=cycle.examined_before, at=now, undone=True))
    return {
        "undone": cycle.at,
        "conflicts": _undo_conflicts(change, cycle),
        "summaries": _undo_summaries(change, cycle),
        "rules": _undo_rules(change, cycle),
    }


def _undo_conflicts(change: Change, cycle: Cycle) -> list[str]:
    undone = []
    for step in cycle.restaged:
        known = change.record(Conflict, step.conflict.id)
        whole = len(change.memories(step.conflict.memories)) == len(step.conflict.memories)
        if whole and (known.scope if known else None) == step.after:
            set_stage(change, step.conflict.model_copy(update={"judged": False}), step.before)
            undone.append(step.conflict.id)
    return undone


def _undo_summaries(change: Change, cycle: Cycle) -> list[str]:
    made = change.memories(cycle.summaries)
    removed = [m for m in made if m.state == "live" and not (m.pinned or is_backed(m))]
    for summary in removed:
        change.delete(summary)
    erase_beliefs(change, {summary.id for summary in removed})
    # A purge of any of its episodes has erased an outdated summary, so it is not found here.
    restored = [m for m in change.memories(cycle.outdated) if m.state == "released"]
    for summary in restored:
        attributes = {name: v for name, v in summary.attributes.items() if name != "outdated"}
        change.put(replace(summary, state="live", retired_at=None, attributes=attributes))
    return [summary.id for summary in [*removed, *restored]]


def _undo_rules(change: Change, cycle: Cycle) -> list[str]:
    changed = change.memories([*cycle.demoted, *cycle.revived])
    for rule in changed:
        demoted_at = cycle.revived.get(rule.id) if may_demote(rule) else None
        change.put(with_demotion(rule, demoted_at))
    return [rule.id for rule in changed]

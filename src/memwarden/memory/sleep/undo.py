"""Revert the last cycle, where nobody has changed its work since."""

from dataclasses import replace

from memwarden.call import Call
from memwarden.enforcement import Blocked, Code
from memwarden.ledger.change import Change
from memwarden.memory.beliefs.conflicts import set_stage
from memwarden.memory.beliefs.erasure import erase_beliefs
from memwarden.memory.beliefs.records import Conflict, is_backed
from memwarden.memory.sleep import disuse
from memwarden.memory.sleep.records import Cycle, Progress
from memwarden.store.models import Json


def undo_cycle(call: Call, change: Change) -> Json:
    cycle = change.record(Cycle, "last")
    if cycle is None:
        remedy = "Only the last cycle that changed something can be undone, and only once."
        raise Blocked(Code.WRONG_STATE, "There is no sleep cycle to undo.", remedy)
    change.delete(cycle)
    change.put(Progress(examined=cycle.examined_before, at=call.at, undone=True))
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
    rules = change.memories([*cycle.demoted, *cycle.revived])
    for rule in rules:
        demoted_at = cycle.revived.get(rule.id) if disuse.may_demote(rule) else None
        change.put(disuse.with_demotion(rule, demoted_at))
    return [rule.id for rule in rules]

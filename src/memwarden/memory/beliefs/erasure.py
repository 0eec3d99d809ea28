"""What a purge must take out of beliefs and conflicts."""

from collections.abc import Callable, Collection

from memwarden.ledger.change import Change
from memwarden.memory.beliefs.records import Belief, Conflict, Reason


def erase_beliefs(
    change: Change, purged: Collection[str], holds: Callable[[str], bool] = lambda note: False
) -> None:
    """Erase the beliefs of purged memories, evidence that cites one, and notes that `holds`."""
    for conflict in change.records(Conflict):
        if any(memory_id in purged for memory_id in conflict.memories):
            change.delete(conflict)

    def scrubbed(reason: Reason) -> Reason:
        return reason.model_copy(update={"note": None}) if holds(reason.note or "") else reason

    for belief in change.records(Belief):
        left = {
            "reasons": [scrubbed(r) for r in belief.reasons if r.other not in purged],
            "cited_by": [i for i in belief.cited_by if i not in purged],
            "rivals": {i: stage for i, stage in belief.rivals.items() if i not in purged},
        }
        if belief.id in purged:
            change.delete(belief)
        elif any(getattr(belief, name) != value for name, value in left.items()):
            change.put(belief.model_copy(update=left))

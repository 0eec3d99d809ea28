"""The operator's queue: `review` lists it, `approve` and `reject` settle one item."""

from dataclasses import asdict

from memwarden.enforcement import Blocked
from memwarden.enforcement.failures import NotFound
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.text.display import shorten
from memwarden.tools import audit, forgetting, memory_review, task_review, trust
from memwarden.tools.call import Apply, Call
from memwarden.tools.contract import Id, NoArguments
from memwarden.tools.declaration import Arguments
from memwarden.tools.handler import ReviewItem, ReviewSource, answer

REVIEW_SOURCES = (
    ReviewSource(audit.pending_violations, audit.acknowledge),
    ReviewSource(audit.pending_signers, audit.adopt),
    ReviewSource(trust.untrusted_policy, trust.settle_policy),
    ReviewSource(forgetting.pending_purges, forgetting.settle_purge),
    ReviewSource(memory_review.pending_conflicts, memory_review.settle_conflict),
    ReviewSource(memory_review.pending_rules, memory_review.settle_rule),
    ReviewSource(task_review.pending_commands, task_review.settle_command),
    ReviewSource(task_review.pending_tests, task_review.settle_tests),
    ReviewSource(task_review.pending_tasks, task_review.settle_task),
)


class SettleArguments(Arguments):
    id: Id


def pending(call: Call) -> list[ReviewItem]:
    items: list[ReviewItem] = []
    for source in REVIEW_SOURCES:
        try:
            items += source.pending(call)
        except Blocked as fault:  # an unreadable task file must not hide the violations
            items.append(ReviewItem("", "fault", fault.refusal.reason, fault.refusal.remedy))
    return sorted(items, key=lambda item: (item.kind != "violation", item.kind))


def review(call: Call, args: NoArguments) -> Apply:
    return answer({"items": [asdict(item) for item in pending(call)]})


def _settle(call: Call, item_id: str, approved: bool) -> Apply:
    applies = (source.settle(call, item_id, approved) for source in REVIEW_SOURCES)
    settle = next(filter(None, applies), None)
    if settle is None:
        reason = f"Nothing with the id {shorten(item_id, 60)!r} awaits review."
        raise NotFound(reason, "Run `memwarden review` to see the ids.")

    def apply(change: Change) -> Json:
        return {"id": item_id, "approved": approved} | settle(change)

    return apply


def approve(call: Call, args: SettleArguments) -> Apply:
    return _settle(call, args.id, approved=True)


def reject(call: Call, args: SettleArguments) -> Apply:
    return _settle(call, args.id, approved=False)

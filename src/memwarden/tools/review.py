"""The operator's queue: `review` lists it, `approve` and `reject` settle one item."""

from dataclasses import asdict

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.text.display import shorten
from memwarden.tools.contract import OPERATOR, Id, NoArguments
from memwarden.tools.declaration import Arguments, Tool
from memwarden.tools.registry import REVIEW_SOURCES, ReviewItem, answer, handles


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


@handles(Tool("review", NoArguments, OPERATOR, effect="reads"))
def review(call: Call, args: NoArguments) -> Apply:
    return answer({"items": [asdict(item) for item in pending(call)]})


def _settle(call: Call, item_id: str, approved: bool) -> Apply:
    applies = (source.settle(call, item_id, approved) for source in REVIEW_SOURCES)
    settle = next(filter(None, applies), None)
    if settle is None:
        reason = f"Nothing with the id {shorten(item_id, 60)!r} awaits review."
        raise Blocked(Code.NOT_FOUND, reason, "Run `memwarden review` to see the ids.")

    def apply(change: Change) -> Json:
        return {"id": item_id, "approved": approved} | settle(change)

    return apply


@handles(Tool("approve", SettleArguments, OPERATOR))
def approve(call: Call, args: SettleArguments) -> Apply:
    return _settle(call, args.id, approved=True)


@handles(Tool("reject", SettleArguments, OPERATOR))
def reject(call: Call, args: SettleArguments) -> Apply:
    return _settle(call, args.id, approved=False)

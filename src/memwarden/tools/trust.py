"""`trust`, and the untrusted policy as a review item."""

import difflib
from collections.abc import Iterator

from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code
from memwarden.enforcement.failures import PolicyInvalid
from memwarden.ledger.change import Change
from memwarden.ledger.entries import Entry
from memwarden.project.layout import POLICY_FILE
from memwarden.project.policy import parse_policy
from memwarden.project.trust import read_policy_file
from memwarden.store.models import Json
from memwarden.text.canonical import sha256
from memwarden.text.encoding import decode
from memwarden.tools.contract import Id
from memwarden.tools.declaration import Arguments
from memwarden.tools.handler import ReviewItem


class TrustArguments(Arguments):
    id: Id | None = None
    """The review id of the version that the person was shown."""


def _policy_id(raw: bytes) -> str:
    return f"policy_{sha256(raw)[:12]}"


def untrusted_policy(call: Call) -> Iterator[ReviewItem]:
    raw = read_policy_file(call.project) if call.in_force.state == "untrusted" else None
    if raw is not None:
        old, new = (decode(v).text.splitlines() for v in (call.site.policies.last() or b"", raw))
        diff = "\n".join(difflib.unified_diff(old, new, "trusted", POLICY_FILE, lineterm=""))
        yield ReviewItem(
            _policy_id(raw), "policy", f"{POLICY_FILE} is not trusted", diff, "trust it"
        )


def trust(call: Call, args: TrustArguments) -> Apply:
    raw = read_policy_file(call.project)
    if raw is None:
        reason = f"There is no {POLICY_FILE} in {call.project.root}."
        raise PolicyInvalid(reason, "Run `memwarden init` to write one.")
    if args.id not in (None, _policy_id(raw)):
        reason = f"{POLICY_FILE} is no longer the version that was shown."
        raise Blocked(Code.WRONG_STATE, reason, "Run `memwarden trust` again.")
    call.pending.note(policy=parse_policy(raw).model_dump(mode="json", exclude_defaults=True))

    def put_in_force(entry: Entry) -> Json | None:
        if (left := call.site.trust(raw)) is None:
            return None
        moved = "This clone has moved to the project that the policy names."
        return {"warning": f"{moved} What it recorded so far stays in the project {left}."}

    def apply(change: Change) -> Json:
        change.after_commit(put_in_force)
        return {"policy": "trusted"}

    return apply


def settle_policy(call: Call, item_id: str, approved: bool) -> Apply | None:
    if not item_id.startswith("policy_"):
        return None
    if not approved:
        reason = "A policy that is not trusted already has no effect."
        raise Blocked(Code.WRONG_STATE, reason, f"Undo the change to {POLICY_FILE}.")
    return trust(call, TrustArguments(id=item_id))


def render(fields: Json) -> str:
    return f"{POLICY_FILE} is trusted."

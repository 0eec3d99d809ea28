"""memory_status."""

import json

from memwarden.auditor.violations import count_open
from memwarden.call import Apply, Call
from memwarden.enforcement import Code, Outcome
from memwarden.store.models import Json
from memwarden.tools.contract import MEMORY_STATUS, NoArguments
from memwarden.tools.registry import STATUS_SECTIONS, answer, handles


def _render(fields: Json) -> str:
    shown = fields | {"mode": fields["mode"] or "undeclared"}
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in shown.items()
    )


@handles(MEMORY_STATUS, _render)
def memory_status(call: Call, args: NoArguments) -> Apply:
    counts = call.session.counts
    policy = {"state": call.in_force.state}
    fields: Json = {
        "mode": call.mode and call.mode.value,
        "ceiling": call.ceiling.value,
        "counts": {outcome.value: counts.get(outcome, 0) for outcome in Outcome},
        "checks_running": counts.get(Code.CHECK_RUNNING, 0),
        "successes": {kind: counts.get(kind, 0) for kind in ("claimed", "enforced")},
        "open_violations": count_open(call.read),
        "policy": policy | ({"note": call.policy_note} if call.policy_note else {}),
    }
    for section in STATUS_SECTIONS:
        fields |= section(call)
    return answer(fields)

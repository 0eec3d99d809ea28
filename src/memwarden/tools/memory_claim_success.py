"""memory_claim_success."""

import json

from memwarden.call import Apply, Call
from memwarden.store.models import Json
from memwarden.tasks.claim import check_claim
from memwarden.tasks.present import task_line
from memwarden.tasks.task import Status
from memwarden.text.display import printable, shorten
from memwarden.tools.contract import MEMORY_CLAIM_SUCCESS, ClaimSuccessArguments, pairs
from memwarden.tools.registry import answer, handles


def _render(fields: Json) -> str:
    seen = [fields.get("observed")]
    seen += [proof.get("observed") or proof["content"] for proof in fields.get("evidence", ())]
    lines = ["The server's own check passed. Report no more than it shows:"]
    lines += [f"- {printable(shorten(text, 400))}" for text in seen if text]
    if fields["unchecked"]:
        own = json.dumps(shorten("; ".join(fields["unchecked"]), 400), ensure_ascii=False)
        lines.append(f"Not checked, and only your word: {own}")
    if task := fields.get("task"):
        lines.append(task_line(task))
        if task["status"] != Status.DONE:
            lines.append("The task is unchanged: call task_complete to finish it.")
    return "\n".join(lines)


@handles(MEMORY_CLAIM_SUCCESS, _render)
def memory_claim_success(call: Call, args: ClaimSuccessArguments) -> Apply:
    return answer(check_claim(call, args.details, pairs(args.evidence), args.task_id))

"""memory_explain."""

import json

from memwarden.call import Apply, Call
from memwarden.memory.beliefs.explanation import explain
from memwarden.memory.present import NOTICE, render
from memwarden.store.models import Json
from memwarden.tools.contract import MEMORY_EXPLAIN, ExplainArguments
from memwarden.tools.registry import answer, handles

_SECTIONS = {
    "evidence": "Evidence",
    "derived_from": "Derived from",
    "look_alikes": "Alike, but kept apart",
    "history": "History, oldest first",
    "changes": "Ledger entries",
}


def _lines(title: str, items: list[Json]) -> list[str]:
    rows = [
        "  " + ", ".join(f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in item.items())
        for item in items
    ]
    return [f"{title}:", *rows] if rows else []


def _render(fields: Json) -> str:
    belief = "Belief: {state}, confidence {confidence}, {tier}, half-life {half_life_days} days"
    lines = [NOTICE, render(fields["memory"]), belief.format_map(fields["belief"])]
    for name, title in _SECTIONS.items():
        lines += _lines(title, fields[name])
    if supposed := fields.get("what_if"):
        assumed = ", ".join(f"{i} were {str(v).lower()}" for i, v in supposed["assumed"].items())
        outcome = "{state}, confidence {confidence}".format_map(supposed)
        lines.append(f"If {assumed}, it would be {outcome}. Nothing was changed.")
        lines += _lines("That would also change", supposed["affected"])
    return "\n".join(lines)


@handles(MEMORY_EXPLAIN, _render)
def memory_explain(call: Call, args: ExplainArguments) -> Apply:
    return answer(explain(call, call.read.require_memory(args.id), args.assume))

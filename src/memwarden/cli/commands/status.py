"""memwarden status."""

from typing import Any

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ModeOption, ProjectOption
from memwarden.cli.output import require_allowed, say, say_json


def status(
    project: ProjectOption = None, mode: ModeOption = None, json: JsonOption = False
) -> None:
    """Show the project's store, policy, ledger totals and what awaits review.

    Example: memwarden status --json
    """
    from memwarden.tools.overview import overview

    with acting(project, mode) as actor:
        result = require_allowed(actor.call("memory_status"), json)
        with actor.warden.reading(actor.caller) as call:
            facts: dict[str, Any] = result.data | overview(call) | {"role": actor.caller.role.value}
    if json:
        say_json(facts)
        return
    policy, successes = facts["policy"], facts["ledger"]["successes"]
    lines = {
        "Project": facts["project"],
        "Store": facts["store"],
        "Your key": facts["public_key"],
        "Acting as": facts["role"],
        "Policy": f"{policy.get('note', policy['state'])} (ceiling {facts['ceiling']})",
        "Recall": facts.get("recall", "lexical"),
        "Memories": _counts(facts["memories"]),
        "Ledger": _counts(facts["ledger"]["outcomes"]),
        "Successes": f"{successes['claimed']} claimed, {successes['enforced']} enforced",
        "To review": _counts(facts["review"]),
    }
    for label, value in lines.items():
        say(f"{label:<10} {value}")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{number} {name}" for name, number in counts.items()) or "none"

"""The optional judge reads a cited memory beside its code. It may contest it, never verify it."""

import json

from pydantic import BaseModel

from memwarden.call import Call
from memwarden.ledger.change import Change
from memwarden.memory.beliefs import revision
from memwarden.memory.beliefs.records import Reason, belief_in
from memwarden.memory.judge import Prompt, ask
from memwarden.memory.standing import Standing, freshness, standing
from memwarden.store.models import Json, Memory
from memwarden.text.display import printable, shorten
from memwarden.text.secrets import redact

_AUTHOR = "judge"
_CONTEST = Prompt(
    "contest_citation",
    1,
    "You get a sentence about a code base, and the lines that its author cited. Set `contradicts` "
    "to true only if those lines show the sentence to be false, and say why in one sentence. Lines "
    "that merely do not show it are no contradiction.",
)


class _Reading(BaseModel):
    contradicts: bool
    why: str = ""


def objection(call: Call, memory: Memory) -> Reason | None:
    """Asks a model, so it is not for use in a transaction."""
    if call.policy.judge is None or standing(call, memory) is not Standing.CITED:
        return None
    if not (fresh := freshness(call, memory)) or not fresh.citations:
        return None
    question = {"sentence": memory.summary, "citations": fresh.citations}
    reading = ask(call.policy.judge, _CONTEST, question, _Reading)
    answer = reading.contradicts if reading else None
    call.pending.note(
        judge={"prompt": _CONTEST.name, "version": _CONTEST.version, "contradicts": answer}
    )
    if reading is None or not reading.contradicts:
        return None
    why = printable(shorten(redact(reading.why), 300)) or "The cited lines say otherwise."
    return revision.new_reason(call, "attack", note=why).model_copy(update={"author": _AUTHOR})


def record(call: Call, change: Change, memory: Memory, attack: Reason | None) -> Json:
    """A new objection takes the place of one to lines that are no longer cited."""
    if attack is None:
        return {}
    reasons = belief_in(change, memory.id).reasons
    if earlier := [r.id for r in reasons if r.author == _AUTHOR and not r.retracted_at]:
        revision.withdraw(call, change, memory, earlier)
    revision.add_reason(call, change, memory, attack)
    return {"objection": attack.note}


def render_objection(fields: Json) -> list[str]:
    said = json.dumps(fields.get("objection"), ensure_ascii=False)
    return [f"The judge contests it: {said}"] if "objection" in fields else []

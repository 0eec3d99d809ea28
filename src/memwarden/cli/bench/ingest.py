"""memwarden bench ingest."""

from dataclasses import asdict
from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ProjectOption
from memwarden.cli.output import fail, say, say_json, table

_COLUMNS = ["Set", "Conversations", "Items", "Kept", "Claims", "Junk"]


def ingest(
    judge: Annotated[bool, typer.Option("--judge", help="Use the project's judge.")] = False,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Measure the specific items kept and the junk stored, on model-labelled conversations.

    Example: memwarden bench ingest --json
    """
    from memwarden.benchmarks.ingest.run import LEAST_KEPT, MOST_JUNK, run
    from memwarden.memory.ingest.refining import PROMPT

    chosen = None
    if judge:
        with acting(project, None) as actor, actor.warden.reading() as call:
            chosen = call.policy.judge
        if chosen is None:
            fail("The project's trusted policy names no [judge].")
    scores = run(chosen)
    total = scores["all"]
    if json:
        sets = {
            name: {"kept_share": s.kept_share, "junk_share": s.junk_share} | asdict(s)
            for name, s in scores.items()
        }
        used = chosen and {"model": chosen.model, "prompt": PROMPT.label}
        say_json({"judge": used, "sets": sets})
    else:
        rows = (
            [name, s.conversations, s.items, f"{s.kept_share:.1%}", s.claims, f"{s.junk_share:.1%}"]
            for name, s in scores.items()
        )
        asked = f"{chosen.model} with prompt {PROMPT.label}" if chosen else "no judge"
        table(_COLUMNS, rows, f"Model-labelled conversations, {asked}")
        say("The last row is a baseline, which stores every sentence as it is.")
        if total.unanswered:
            say(f"The judge gave no answer in {total.unanswered} conversations.")
    if total.kept_share < LEAST_KEPT or total.junk_share > MOST_JUNK:
        fail(f"The target is at least {LEAST_KEPT:.0%} kept and at most {MOST_JUNK:.0%} junk.")

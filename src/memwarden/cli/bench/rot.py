"""memwarden bench rot."""

from dataclasses import asdict
from typing import Annotated

import typer

from memwarden.cli.options import JsonOption
from memwarden.cli.output import say, say_json, table

_COLUMNS = ["Conflict handling", "Questions", "Current first", "Old ones disputed", "Both"]
_LIMIT = "This measures what recall returns, not a model's answers."


def rot(
    seed: Annotated[int, typer.Option(help="Chooses the conversation.")] = 1,
    turns: Annotated[int, typer.Option(min=30, max=5000, help="Its length.")] = 180,
    json: JsonOption = False,
) -> None:
    """Measure whether recall gives current values as plain-text updates pile up.

    Example: memwarden bench rot --seed 2
    """
    from memwarden.benchmarks.rot.run import run

    scores = run(seed, turns)
    if json:
        runs = {name: asdict(score) for name, score in scores.items()}
        say_json({"seed": seed, "turns": turns, "judge": None, "runs": runs, "note": _LIMIT})
        return
    rows = (
        [
            name,
            s.questions,
            *(f"{x:.1%}" for x in (s.current_first, s.old_never_undisputed, s.both)),
        ]
        for name, s in scores.items()
    )
    table(_COLUMNS, rows, f"{turns} turns, seed {seed}, {scores['on'].recall} recall, no judge")
    say(_LIMIT)

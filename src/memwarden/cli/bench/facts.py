"""memwarden bench facts."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memwarden.cli.options import JsonOption
from memwarden.cli.output import fail, say, say_json, table
from memwarden.text.display import counted

if TYPE_CHECKING:
    from memwarden.benchmarks.facts.scoring import Score

_FILE = "Labelled sentences, as JSON Lines."
_REPOS = "A folder with a clone of each repository. They are only read."
_SHARES = {
    "false_verified": ("False sentences verified", "at most 1%"),
    "true_stored": ("True ones stored with their code", "at least 95%"),
    "true_verified": ("True ones verified", ""),
    "false_cited": ("False ones stored as cited", ""),
    "outdated_stale": ("Outdated memories stale", "at least 90%"),
    "still_true_stale": ("Still true, but stale", "at most 35%"),
}


def facts(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help=_FILE)],
    repos: Annotated[Path, typer.Option(exists=True, file_okay=False, help=_REPOS)],
    json: JsonOption = False,
) -> None:
    """Measure what becomes of true and false sentences about real repositories.

    Example: memwarden bench facts sentences.jsonl --repos clones
    """
    from memwarden.benchmarks.beliefs.session import Refused
    from memwarden.benchmarks.facts.clones import CloneError
    from memwarden.benchmarks.facts.run import run
    from memwarden.benchmarks.facts.scoring import score
    from memwarden.benchmarks.facts.sentences import Sentence
    from memwarden.benchmarks.json_lines import CaseError, read_cases

    try:
        sentences = read_cases(file, Sentence)
        outcomes = run(sentences, repos, lambda name: say(f"Writing about {name}", error=True))
    except (CaseError, CloneError, Refused) as error:
        fail(str(error))
    scores = {style: score(found) for style, found in outcomes.items()}
    if json:
        styles = {
            style: asdict(scores[style]) | {"outcomes": [asdict(o) for o in found]}
            for style, found in outcomes.items()
        }
        say_json({"sentences": len(sentences)} | styles)
    else:
        columns = ["", *(f"By {style}" for style in scores), "Target"]
        table(columns, _rows(list(scores.values())), counted(len(sentences), "sentence"))


def _rows(scores: list["Score"]) -> Iterator[list[object]]:
    for name, (label, target) in _SHARES.items():
        shares = [getattr(score, name) for score in scores]
        if any(share.of for share in shares):
            yield [label, *shares, target]
    for label, name in (("True", "true_blocked"), ("False", "false_blocked")):
        blocks = [getattr(score, name) for score in scores]
        for code in sorted(set().union(*blocks)):
            yield [f"{label} ones blocked, {code}", *(b.get(code, 0) for b in blocks), ""]
    yield ["Tokens a citation", *(score.tokens_per_citation or "-" for score in scores), ""]

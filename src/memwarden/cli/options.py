"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from memwarden.enforcement import Mode

ProjectOption = Annotated[
    Path | None,
    typer.Option(
        "--project",
        exists=True,
        file_okay=False,
        help="The project's root. By default, the git top level above this folder.",
    ),
]
ModeOption = Annotated[
    Mode | None,
    typer.Option("--mode", case_sensitive=False, help="The mode to declare when run by an agent."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Skip the question.")]
PostgresOption = Annotated[
    Path | None,
    typer.Option(
        exists=True,
        file_okay=False,
        help="The bin folder of a PostgreSQL with pgvector. A throwaway server is started from it.",
    ),
]

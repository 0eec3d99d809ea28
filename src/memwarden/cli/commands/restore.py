"""memwarden restore."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ProjectOption, YesOption
from memwarden.cli.output import fail, report, require_allowed, say, say_json
from memwarden.text.display import counted


def restore(
    file: Annotated[
        Path | None,
        typer.Argument(exists=True, dir_okay=False, help="A backup other than the rolling one."),
    ] = None,
    project: ProjectOption = None,
    yes: YesOption = False,
    json: JsonOption = False,
) -> None:
    """Bring back the rolling backup. The store that it replaces is kept. Operator only.

    Example: memwarden restore
    """
    from memwarden.auditor.restore import RESTORE, backups_of, put_back, read_backup
    from memwarden.auditor.violations import open_violations

    with acting(project) as actor:
        if not actor.caller.is_operator:
            report(actor.call(RESTORE), json)
        warden = actor.warden
        if warden.shares_store:
            fail(
                "This project's store is in PostgreSQL, where memwarden keeps no backup. Restore "
                "the server's own, then acknowledge the rollback that `memwarden review` shows."
            )
        backups = [read_backup(file)] if file else backups_of(warden.project, warden.home)
        if not backups:
            fail(f"There is no backup of {warden.project.store_path} in {warden.home / 'backups'}.")
        for backup in backups:
            when = f"{backup.taken_at:%Y-%m-%d %H:%M} UTC"
            label = "Backup" if backup is backups[0] else "Another store"
            say(
                f"{label}: {counted(backup.memories, 'memory')}, taken {when}, at {backup.path}",
                error=json,
            )
        actor.confirm("Replace the store with this backup?", yes)
        violations = []
        with suppress(Exception), warden.reading() as call:  # the store may be past reading
            violations = open_violations(call.read)
        warden.close()
        kept = put_back(warden.project, warden.home, backups[0])
        result = require_allowed(
            actor.call(RESTORE, backup=str(backups[0].path), violations=violations), json
        )
    if json:
        say_json(result.data | {"replaced": kept})
    else:
        say("Restored." + (f" The store that it replaced is at {kept}." if kept else ""))

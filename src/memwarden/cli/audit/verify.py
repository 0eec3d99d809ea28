"""memwarden audit verify."""

import typer

from memwarden.cli.actor import acting
from memwarden.cli.options import JsonOption, ProjectOption
from memwarden.cli.output import require_allowed, say, say_json
from memwarden.text.display import counted


def verify(project: ProjectOption = None, json: JsonOption = False) -> None:
    """Check every entry and row. Exits 1 while a violation is unacknowledged.

    Example: memwarden audit verify
    """
    from memwarden.auditor.violations import open_violations

    with acting(project) as actor:
        result = require_allowed(actor.call("audit_verify"), json)
        with actor.warden.reading() as call:
            violations = open_violations(call.read)
    if json:
        say_json(result.data | {"ok": not violations, "violations": violations})
    else:
        entries, rows = counted(result["entries"], "entry"), counted(result["rows"], "sealed row")
        say(f"Checked {entries} and {rows}.")
        for note in result["notes"]:
            say(note)
        for found in violations:
            say(f"VIOLATION {found['id']} {found['code']}: {found['reason']}")
        say(_verdict(bool(violations), actor.warden.shares_store))
    raise typer.Exit(bool(violations))


def _verdict(violated: bool, shared: bool) -> str:
    if not violated:
        return "The ledger and the store agree, and no violation is open."
    way_back = "the server's backup" if shared else "`memwarden restore`"
    return f"Acknowledge each with `memwarden approve ID`, or go back with {way_back}."

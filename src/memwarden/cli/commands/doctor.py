"""memwarden doctor."""

from dataclasses import asdict

import typer

from memwarden.cli.options import JsonOption, ProjectOption
from memwarden.cli.output import say, say_json
from memwarden.cli.setup import find_project, show_findings


def doctor(project: ProjectOption = None, json: JsonOption = False) -> None:
    """Check the store, key, policy, model and clients, and give a fix for each fault.

    Example: memwarden doctor
    """
    from memwarden.clients.install.checkup import check_clients
    from memwarden.tools.health import check_installation
    from memwarden.warden import Warden

    found = find_project(project)
    with Warden(project) as warden:
        findings = [*check_installation(warden, found, warden.home), *check_clients(found)]
    faults = sum(finding.status == "fault" for finding in findings)
    if json:
        say_json({"ok": not faults, "checks": [asdict(finding) for finding in findings]})
    else:
        show_findings(findings)
        say(f"\nFaults: {faults}." if faults else "\nNo faults.")
    raise typer.Exit(1 if faults else 0)

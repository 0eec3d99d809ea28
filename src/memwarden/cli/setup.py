"""What `init`, `uninstall` and `doctor` share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from memwarden.cli.output import fail, say
from memwarden.clients.install.catalogue import ClientName
from memwarden.clients.install.changes import Change
from memwarden.project.findings import Finding
from memwarden.project.layout import Project

ClientOption = Annotated[
    list[ClientName] | None, typer.Option("--client", case_sensitive=False, help="Repeatable.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the diff and write nothing.")]


def find_project(given: Path | None) -> Project:
    try:
        return Project.find(given)
    except OSError as error:
        fail(str(error))


def describe(project: Project, changes: Sequence[Change], *, diff: bool) -> list[dict[str, str]]:
    described = []
    for change in changes:
        name = project.shown(change.path)
        more = {"cause": change.problem, "diff": change.diff(name) if diff else None}
        said = {key: value for key, value in more.items() if value}
        described.append({"path": name, "action": change.action, **said})
    return described


def show_changes(described: Iterable[dict[str, str]]) -> None:
    for file in described:
        if "cause" in file:
            say(f"  skipped    {file['path']} was left alone: {file['cause']}")
        elif "diff" in file:
            say(f"{file['diff']}\n")
        else:
            say(f"  {file['action']:<10} {file['path']}")


def show_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        say(f"  {finding.status:<10} {finding.check}: {finding.detail}")
        if finding.fix:
            say(f"{'':13}Fix: {finding.fix}")

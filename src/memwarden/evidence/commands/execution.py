"""One run of a command, from the tree before it to the tree after it."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from memwarden.evidence.commands.allow import Command
from memwarden.evidence.commands.environment import (
    check_environment,
    discard_bytecode,
    refresh_backdated,
)
from memwarden.evidence.commands.process import Finished, Process
from memwarden.evidence.commands.report_request import ReportRequest
from memwarden.evidence.commands.reports import TestReport
from memwarden.evidence.commands.runners import Invocation
from memwarden.evidence.file_ids import FileIds
from memwarden.evidence.ignored_code import mark_unread, read_since
from memwarden.evidence.tree import Snapshot, snapshot
from memwarden.project.layout import Project


@dataclass(frozen=True)
class Execution:
    finished: Finished
    invocations: list[Invocation]
    report: TestReport | None
    before: Snapshot
    after: Snapshot
    report_files: list[str]
    doubt: str = ""
    """What shows that a run in a scratch copy went round the copy."""
    left_out: tuple[str, ...] = ()
    """Ignored paths that were too large for the scratch copy."""
    ignored: tuple[str, ...] = ()
    """Ignored source files that it read and did not write."""


def execute(
    project: Project, ids: FileIds, command: Command, before: Snapshot, process: Process
) -> Execution:
    unread = mark_unread(project)
    discard_bytecode(project.root, [*before, *unread])
    refresh_backdated(project.root, before)
    env = check_environment(project.root, (project.root / command.cwd).resolve(), command.env)
    finished, invocations, report, files = run_and_read(project.root, command, env, process)
    ignored, after = read_since(project.root, unread), snapshot(project, ids)
    return Execution(finished, invocations, report, before, after, files, ignored=ignored)


def run_and_read(
    root: Path, command: Command, env: Mapping[str, str], process: Process
) -> tuple[Finished, list[Invocation], TestReport | None, list[str]]:
    with tempfile.TemporaryDirectory(prefix="memwarden-check-") as private:
        request = ReportRequest(root, command, env, Path(private))
        cwd = (root / command.cwd).resolve()
        finished = process.run(request.argv, cwd, request.env, command.timeout)
        return finished, request.invocations, *request.read(finished.output)

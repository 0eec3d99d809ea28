"""One run of a command, from the tree before it to the tree after it."""

import tempfile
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


def execute(
    project: Project, ids: FileIds, command: Command, before: Snapshot, process: Process
) -> Execution:
    cwd = (project.root / command.cwd).resolve()
    discard_bytecode(project.root, before)
    refresh_backdated(project.root, before)
    env = check_environment(project.root, cwd, command.env)
    with tempfile.TemporaryDirectory(prefix="memwarden-check-") as private:
        request = ReportRequest(project.root, command, env, Path(private))
        finished = process.run(request.argv, cwd, request.env, command.timeout)
        report, files = request.read(finished.output)
    return Execution(finished, request.invocations, report, before, snapshot(project, ids), files)

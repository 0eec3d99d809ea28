"""Put differences before the operator, as one item for each worktree."""

import difflib
from collections.abc import Mapping
from pathlib import Path

from memwarden.call import Call
from memwarden.evidence.commands.recipes import as_text
from memwarden.evidence.file_ids import FileIds, blob_algorithm
from memwarden.project.layout import Project
from memwarden.tasks.accepted.baseline import Baseline
from memwarden.tasks.accepted.records import ChangeRequest
from memwarden.text.canonical import short_hash
from memwarden.text.secrets import redact

_SHOWN_LINES = 400


def request_review(
    baseline: Baseline, put_back: Mapping[str, bytes | None], task_id: str | None
) -> str:
    """Returns the item's id. Differences that another check met stay in it while they last."""
    call = baseline.call
    earlier = call.read.record(ChangeRequest, call.site.worktree)
    diffs = {
        v.path: earlier.diffs[v.path]
        for v in (earlier.versions if earlier else ())
        if earlier and baseline.blob_now(v.path) == v.blob and not baseline.is_accepted(v.path)
    }
    for path in filter(str.isprintable, put_back):
        diffs[path] = difference(put_back[path], baseline.contents.now(path), _SHOWN_LINES)
    versions = [baseline.version_of(path, own=False) for path in sorted(diffs)]
    item = "a_" + short_hash(call.site.worktree, *(f"{v.id} {v.blob}" for v in versions))[:12]
    same = earlier is not None and earlier.item == item
    request = ChangeRequest(
        id=call.site.worktree,
        item=item,
        versions=versions,
        diffs=dict(sorted(diffs.items())),
        root=str(call.project.root),
        task=task_id or (earlier.task if earlier and same else None),
    )
    if request != earlier:
        call.pending.keep(request)
    return item


def difference(before: bytes | None, after: bytes | None, most_lines: int) -> str:
    old, new = (redact(as_text(raw or b"")) for raw in (before, after))
    if "\0" in old + new:
        return "(a binary file)"
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm=""))[2:]
    shown = [line[:200] for line in lines[:most_lines]]
    hidden = len(lines) - len(shown)
    return "\n".join([*shown, f"({hidden} more lines)"] if hidden else shown) or "(no line differs)"


def open_requests(call: Call) -> list[ChangeRequest]:
    """Leaves out those whose changes have all been undone or overtaken."""
    return [request for request in call.read.records(ChangeRequest) if _lasts(call, request)]


def _lasts(call: Call, request: ChangeRequest) -> bool:
    worktree = Project(Path(request.root), call.project.git_dir)
    ids = FileIds(algorithm=blob_algorithm(call.project))
    now = ids.identify(worktree, request.diffs)
    return any(now.get(version.path) == version.blob for version in request.versions)

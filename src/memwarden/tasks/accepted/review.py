"""Put differences before the operator, as one item for each worktree."""

from pathlib import Path

from memwarden.call import Call
from memwarden.evidence.file_ids import FileIds, blob_algorithm
from memwarden.project.layout import Project
from memwarden.tasks.accepted.baseline import Baseline
from memwarden.tasks.accepted.compare import unified
from memwarden.tasks.accepted.records import ChangeRequest
from memwarden.tasks.accepted.units import digest

_SHOWN_LINES = 400


def request_review(baseline: Baseline, paths: set[str]) -> str:
    """Returns the item's id. Differences that another check met stay in it while they last."""
    call = baseline.call
    earlier = call.read.record(ChangeRequest, call.site.worktree)
    lasting = (
        [v.path for v in earlier.versions if baseline.blob_now(v.path) == v.blob] if earlier else []
    )
    wanted = sorted(paths.union(path for path in lasting if not baseline.is_accepted(path)))
    versions = [baseline.version_of(path, own=False) for path in wanted]
    item = "a_" + digest(call.site.worktree, *(f"{v.id} {v.blob}" for v in versions))[:12]
    if earlier is None or earlier.item != item:
        request = ChangeRequest(
            id=call.site.worktree,
            item=item,
            versions=versions,
            diffs={path: _whole_diff(baseline, path) for path in wanted},
            root=str(call.project.root),
        )
        call.keep(request)
    return item


def open_requests(call: Call) -> list[ChangeRequest]:
    """Leaves out those whose changes have all been undone or overtaken."""
    return [request for request in call.read.records(ChangeRequest) if _lasts(call, request)]


def _lasts(call: Call, request: ChangeRequest) -> bool:
    worktree = Project(Path(request.root), call.project.git_dir)
    ids = FileIds(algorithm=blob_algorithm(call.project))
    now = ids.identify(worktree, request.diffs)
    return any(now.get(version.path) == version.blob for version in request.versions)


def _whole_diff(baseline: Baseline, path: str) -> str:
    """Approval accepts the whole file, so the whole file's changes are shown."""
    before = baseline.text_of(baseline.sides(path).expected[0])
    return unified(before or "", baseline.text_now(path) or "", _SHOWN_LINES) or "(an empty file)"

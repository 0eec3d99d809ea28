"""Finish a purge on disk: the database's free space, its WAL, and the backups."""

from pathlib import Path

from memwarden.call import Site
from memwarden.ledger.change import Change
from memwarden.project.home import private_folder
from memwarden.store import erasure
from memwarden.store.models import Json

_MARK = "purge-pending-"
PATIENCE_SECONDS = 2.0
HELD_UP = (
    "A long read of the store is holding up the last step, so the erased text may still be in the "
    "database's files. An idle server, or the next purge, finishes it once that read ends."
)


def schedule(site: Site, change: Change) -> None:
    """The mark is made before the commit, so that a crash cannot leave the work forgotten."""
    if site.store.path is not None:
        (private_folder(site.project.state_dir) / f"{_MARK}{change.entry}").touch()


def pending(site: Site) -> list[Path]:
    return list(site.project.state_dir.glob(f"{_MARK}*"))


def finish(site: Site, patience: float) -> bool:
    marks = pending(site)
    if marks and not erasure.scrub(site.store, patience):
        return False
    if marks:
        site.backups.refresh(only_copy=True)
    for mark in marks:
        mark.unlink(missing_ok=True)
    return True


def report(site: Site) -> Json:
    if finish(site, PATIENCE_SECONDS):
        return {"complete": True}
    site.backups.refresh(only_copy=True)  # a reader does not hold these up
    return {"complete": False, "warning": HELD_UP}

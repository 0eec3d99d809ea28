"""Finish a purge on disk: the database's free space, its WAL, and the backups."""

from pathlib import Path

from memwarden.call import Site
from memwarden.ledger.change import Change
from memwarden.project.home import private_folder
from memwarden.store.models import Json

_MARK = "purge-pending-"
PATIENCE_SECONDS = 2.0
HELD_UP = (
    "A long read of the store is holding up the last step, so the erased text may still be in the "
    "database's files. An idle server, or the next purge, finishes it once that read ends."
)


def schedule(site: Site, change: Change) -> None:
    """The mark is made before the commit, so that a crash cannot leave the work forgotten."""
    (private_folder(site.project.state_dir) / f"{_MARK}{change.entry}").touch()


def pending(site: Site) -> list[Path]:
    return list(site.project.state_dir.glob(f"{_MARK}*"))


def finish(site: Site, patience: float) -> bool:
    marks = pending(site)
    if marks and not site.store.scrub(patience):
        return False
    if marks:
        site.backups.refresh(only_copy=True)
    for mark in marks:
        mark.unlink(missing_ok=True)
    return True


def report(site: Site) -> Json:
    if finish(site, PATIENCE_SECONDS):
        return {"complete": True} | (
            {"warning": _beyond_reach(site)} if site.store.is_shared else {}
        )
    site.backups.refresh(only_copy=True)  # a reader does not hold these up
    return {"complete": False, "warning": HELD_UP}


def _beyond_reach(site: Site) -> str:
    places = "PostgreSQL's write-ahead log, standbys and backups"
    if site.project.store_path.exists():
        places += f", and in the SQLite store at {site.project.store_path}"
    return f"The text is gone from the tables. It may remain in {places}."

"""What git says about the task file."""

from contextlib import suppress

from memwarden.enforcement import Blocked, limits
from memwarden.project.layout import Project
from memwarden.tasks.file import read_document
from memwarden.tasks.markdown import Item


def current_branch(project: Project) -> str:
    """Empty outside git and on a detached head. Read from disk: every status call asks."""
    for folder in (project.root, *project.root.parents) if project.git_dir else ():
        own = folder / ".git"
        if own.is_file():
            own = folder / own.read_text(errors="replace").removeprefix("gitdir:").strip()
        if (own / "HEAD").is_file():
            return (own / "HEAD").read_text(errors="replace").partition("refs/heads/")[2].strip()
    return ""


def file_at(project: Project, ref: str, name: str) -> bytes | None:
    return project.git("cat-file", "blob", "--end-of-options", f"{ref}:./{name}")


def tasks_at(project: Project, ref: str | None) -> list[Item]:
    raw = file_at(project, ref, project.tasks_path.name) if ref else None
    if raw is None or len(raw) > limits.TASK_FILE_BYTES:
        return []
    with suppress(Blocked):
        return read_document(raw).items
    return []

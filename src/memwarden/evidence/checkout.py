"""A server checks evidence in its own checkout, so a remote caller is told which commit that is."""

from memwarden.call import Call
from memwarden.project.layout import Project


def commit_of(project: Project) -> str | None:
    """None outside git, and before the first commit."""
    return (project.git("rev-parse", "--verify", "--quiet", "HEAD") or b"").decode().strip() or None


def note_commit(call: Call) -> None:
    """It goes into the entry and the result, whether the evidence then holds or not."""
    if call.caller.channel == "http" and "commit" not in call.pending.notes:
        call.pending.note(commit=commit_of(call.project))

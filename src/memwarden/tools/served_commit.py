"""A server checks evidence in its own checkout, so a remote caller is told which commit that is."""

from memwarden.call import Call
from memwarden.project.layout import Project
from memwarden.store.models import Json
from memwarden.tools.registry import status_section


def commit_of(project: Project) -> str | None:
    """None outside git, and before the first commit."""
    return (project.git("rev-parse", "--verify", "--quiet", "HEAD") or b"").decode().strip() or None


def checkout(call: Call) -> Json:
    return {"commit": commit_of(call.project), "commands": call.commands_allowed}


@status_section
def _served_commit(call: Call) -> Json:
    return checkout(call) if call.caller.channel == "http" else {}

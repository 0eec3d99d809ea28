"""What a call may use of tasks/."""

from memwarden.call.evidence import EvidenceParts


class TaskParts(EvidenceParts):
    """Each part is built when it is first asked for."""

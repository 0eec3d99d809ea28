"""What a call may use of memory/."""

from memwarden.call.evidence import EvidenceParts


class MemoryParts(EvidenceParts):
    """Each part is built when it is first asked for."""

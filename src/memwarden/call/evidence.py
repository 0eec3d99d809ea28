"""What a call may use of evidence/."""

from memwarden.call.context import Basics


class EvidenceParts(Basics):
    """Each part is built when it is first asked for."""

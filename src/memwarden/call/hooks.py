"""What a call may use of hooks/."""

from memwarden.call.memory import MemoryParts
from memwarden.call.tasks import TaskParts


class HookParts(MemoryParts, TaskParts):
    """Each part is built when it is first asked for."""

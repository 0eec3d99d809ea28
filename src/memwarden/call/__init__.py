"""What one call knows and may use."""

from memwarden.call.context import Apply
from memwarden.call.hooks import HookParts
from memwarden.call.site import Site
from memwarden.project.caller import Caller

__all__ = ["Apply", "Call", "Caller", "Site"]


class Call(HookParts):
    pass

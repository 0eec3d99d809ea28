"""What one call knows and may use."""

from memwarden.call.context import Apply, Call
from memwarden.call.site import Site
from memwarden.project.caller import Caller

__all__ = ["Apply", "Call", "Caller", "Site"]

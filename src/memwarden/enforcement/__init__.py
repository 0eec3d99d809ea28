"""Every rule and every code: pure, and standard library only."""

from memwarden.enforcement.codes import Code, Outcome
from memwarden.enforcement.gate import Blocked, Gate, Refusal, Refusals
from memwarden.enforcement.modes import Mode, Needs, Rights, Role

__all__ = [
    "Blocked",
    "Code",
    "Gate",
    "Mode",
    "Needs",
    "Outcome",
    "Refusal",
    "Refusals",
    "Rights",
    "Role",
]

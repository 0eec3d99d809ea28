"""Modes, codes and the decision: pure, and standard library only."""

from memwarden.enforcement.codes import Code, Outcome
from memwarden.enforcement.gate import Blocked, Gate, Needs, Refusal, Request
from memwarden.enforcement.modes import Mode, Role

__all__ = ["Blocked", "Code", "Gate", "Mode", "Needs", "Outcome", "Refusal", "Request", "Role"]

"""MOVED memwarden.evidence.commands.execution"""

from memwarden.evidence.commands.execution import *  # noqa: F403

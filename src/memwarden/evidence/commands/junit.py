"""MOVED memwarden.evidence.commands.reports"""

from memwarden.evidence.commands.reports import *  # noqa: F403

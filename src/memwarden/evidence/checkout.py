"""MOVED memwarden.evidence.tree"""

from memwarden.evidence.tree import *  # noqa: F403

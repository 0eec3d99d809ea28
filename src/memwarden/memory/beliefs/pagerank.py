"""MOVED memwarden.memory.recall.graph"""

from memwarden.memory.recall.graph import *  # noqa: F403

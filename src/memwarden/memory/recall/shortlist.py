"""MOVED memwarden.memory.recall.ranking"""

from memwarden.memory.recall.ranking import *  # noqa: F403

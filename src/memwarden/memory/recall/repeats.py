"""MOVED memwarden.memory.recall.search"""

from memwarden.memory.recall.search import *  # noqa: F403

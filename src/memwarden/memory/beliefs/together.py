"""MOVED memwarden.memory.recall.related"""

from memwarden.memory.recall.related import *  # noqa: F403

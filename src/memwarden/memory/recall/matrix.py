"""MOVED memwarden.memory.recall.vectors"""

from memwarden.memory.recall.vectors import *  # noqa: F403

"""MOVED memwarden.memory.beliefs.records"""

from memwarden.memory.beliefs.records import *  # noqa: F403

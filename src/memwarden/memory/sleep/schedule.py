"""MOVED memwarden.memory.sleep.records"""

from memwarden.memory.sleep.records import *  # noqa: F403

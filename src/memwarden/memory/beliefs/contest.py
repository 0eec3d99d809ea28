"""MOVED memwarden.memory.beliefs.revision"""

from memwarden.memory.beliefs.revision import *  # noqa: F403

"""MOVED memwarden.memory.beliefs.contradiction"""

from memwarden.memory.beliefs.contradiction import *  # noqa: F403

"""MOVED memwarden.memory.forget.description"""

from memwarden.memory.forget.description import *  # noqa: F403

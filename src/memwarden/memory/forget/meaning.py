"""MOVED memwarden.memory.forget.topic"""

from memwarden.memory.forget.topic import *  # noqa: F403

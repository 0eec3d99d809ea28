"""MOVED memwarden.memory.forget.holders"""

from memwarden.memory.forget.holders import *  # noqa: F403

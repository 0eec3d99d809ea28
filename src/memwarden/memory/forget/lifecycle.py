"""MOVED memwarden.memory.lifecycle"""

from memwarden.memory.lifecycle import *  # noqa: F403

"""MOVED memwarden.memory.transfer.naming"""

from memwarden.memory.transfer.naming import *  # noqa: F403

"""MOVED memwarden.memory.sleep.cycle"""

from memwarden.memory.sleep.cycle import *  # noqa: F403

"""MOVED memwarden.memory.recall.models"""

from memwarden.memory.recall.models import *  # noqa: F403

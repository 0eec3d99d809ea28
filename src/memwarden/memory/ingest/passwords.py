"""MOVED memwarden.memory.ingest.noise"""

from memwarden.memory.ingest.noise import *  # noqa: F403

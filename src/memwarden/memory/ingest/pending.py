"""MOVED memwarden.memory.ingest.storing"""

from memwarden.memory.ingest.storing import *  # noqa: F403

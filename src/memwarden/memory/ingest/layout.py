"""MOVED memwarden.memory.ingest.transcript"""

from memwarden.memory.ingest.transcript import *  # noqa: F403

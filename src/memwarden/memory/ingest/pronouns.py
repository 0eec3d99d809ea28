"""MOVED memwarden.memory.ingest.rewriting"""

from memwarden.memory.ingest.rewriting import *  # noqa: F403

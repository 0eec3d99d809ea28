"""MOVED memwarden.memory.ingest.extract"""

from memwarden.memory.ingest.extract import *  # noqa: F403

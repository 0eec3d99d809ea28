"""MOVED memwarden.reading.identifiers"""

from memwarden.reading.identifiers import *  # noqa: F403

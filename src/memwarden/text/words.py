"""MOVED memwarden.reading.prose"""

from memwarden.reading.prose import *  # noqa: F403

"""MOVED memwarden.reading.jsonc"""

from memwarden.reading.jsonc import *  # noqa: F403

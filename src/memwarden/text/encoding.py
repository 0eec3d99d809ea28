"""MOVED memwarden.reading.encoding"""

from memwarden.reading.encoding import *  # noqa: F403

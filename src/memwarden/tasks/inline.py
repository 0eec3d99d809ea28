"""MOVED memwarden.reading.markdown"""

from memwarden.reading.markdown import *  # noqa: F403

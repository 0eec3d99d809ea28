"""MOVED memwarden.reading.toml"""

from memwarden.reading.toml import *  # noqa: F403

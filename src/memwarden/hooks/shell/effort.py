"""MOVED memwarden.reading.shell"""

from memwarden.reading.shell import *  # noqa: F403

"""MOVED memwarden.tools.health"""

from memwarden.tools.health import *  # noqa: F403

"""MOVED memwarden.hooks.protected"""

from memwarden.hooks.protected import *  # noqa: F403

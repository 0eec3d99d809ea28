"""MOVED memwarden.hooks.commands"""

from memwarden.hooks.commands import *  # noqa: F403

"""MOVED memwarden.clients.hooks.events"""

from memwarden.clients.hooks.events import *  # noqa: F403

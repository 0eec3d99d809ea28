"""MOVED memwarden.clients.install.starters"""

from memwarden.clients.install.starters import *  # noqa: F403

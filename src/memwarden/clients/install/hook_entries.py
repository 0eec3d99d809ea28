"""MOVED memwarden.clients.install.entries"""

from memwarden.clients.install.entries import *  # noqa: F403

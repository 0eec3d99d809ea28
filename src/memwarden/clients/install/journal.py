"""MOVED memwarden.clients.install.attach"""

from memwarden.clients.install.attach import *  # noqa: F403

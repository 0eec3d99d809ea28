"""MOVED memwarden.clients.install.catalogue"""

from memwarden.clients.install.catalogue import *  # noqa: F403

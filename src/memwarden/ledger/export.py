"""MOVED memwarden.store.log"""

from memwarden.store.log import *  # noqa: F403

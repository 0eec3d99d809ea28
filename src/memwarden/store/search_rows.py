"""MOVED memwarden.store.search"""

from memwarden.store.search import *  # noqa: F403

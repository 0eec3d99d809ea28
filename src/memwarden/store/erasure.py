"""MOVED memwarden.store.rows"""

from memwarden.store.rows import *  # noqa: F403

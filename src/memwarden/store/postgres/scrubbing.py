"""MOVED memwarden.store.postgres.store"""

from memwarden.store.postgres.store import *  # noqa: F403

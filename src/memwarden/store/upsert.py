"""MOVED memwarden.store.direct"""

from memwarden.store.direct import *  # noqa: F403

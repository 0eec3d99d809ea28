"""MOVED memwarden.store.sqlite"""

from memwarden.store.sqlite import *  # noqa: F403

"""MOVED memwarden.enforcement.audit"""

from memwarden.enforcement.audit import *  # noqa: F403

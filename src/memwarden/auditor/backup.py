"""MOVED memwarden.tools.audit"""

from memwarden.tools.audit import *  # noqa: F403

"""MOVED memwarden.auditor.verify"""

from memwarden.auditor.verify import *  # noqa: F403

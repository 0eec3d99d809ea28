"""MOVED memwarden.enforcement.tasks"""

from memwarden.enforcement.tasks import *  # noqa: F403

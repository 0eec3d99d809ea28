"""MOVED memwarden.tasks.records"""

from memwarden.tasks.records import *  # noqa: F403

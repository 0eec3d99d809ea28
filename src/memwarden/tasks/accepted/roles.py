"""MOVED memwarden.tasks.accepted.parts"""

from memwarden.tasks.accepted.parts import *  # noqa: F403

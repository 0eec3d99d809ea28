"""MOVED memwarden.project.diagnosis"""

from memwarden.project.diagnosis import *  # noqa: F403

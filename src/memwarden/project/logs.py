"""MOVED memwarden.project.process"""

from memwarden.project.process import *  # noqa: F403

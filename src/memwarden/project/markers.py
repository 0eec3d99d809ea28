"""MOVED memwarden.project.caller"""

from memwarden.project.caller import *  # noqa: F403

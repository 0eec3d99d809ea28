"""MOVED memwarden.project.files"""

from memwarden.project.files import *  # noqa: F403

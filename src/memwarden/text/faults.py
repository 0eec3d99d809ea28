"""MOVED memwarden.text.display"""

from memwarden.text.display import *  # noqa: F403

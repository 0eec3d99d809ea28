"""MOVED memwarden.ledger.chain"""

from memwarden.ledger.chain import *  # noqa: F403

"""MOVED memwarden.ledger.change"""

from memwarden.ledger.change import *  # noqa: F403

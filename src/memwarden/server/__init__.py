"""Transports. They hold no rule and no SQL."""

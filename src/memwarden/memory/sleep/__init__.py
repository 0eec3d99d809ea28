"""Upkeep between sessions: find conflicts, summarise repeats, demote unused rules."""

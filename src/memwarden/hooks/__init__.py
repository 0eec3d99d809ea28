"""Decisions about the agent's own tools: its editor, its shell and the end of its turn."""

"""The tools: `table.py` lists them, and each has one handler."""

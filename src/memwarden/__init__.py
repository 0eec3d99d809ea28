"""A project memory and a task list that a coding agent cannot lie to."""

"""The task file, task authority and accepted tests."""

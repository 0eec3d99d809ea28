"""Bring memories in from other stores and files, and take them out again."""

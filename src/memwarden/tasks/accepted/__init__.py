"""The record of accepted tests and runner configuration, and what differs from it."""

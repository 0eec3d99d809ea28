"""Attach memwarden to a client, take it away again, and check the result."""

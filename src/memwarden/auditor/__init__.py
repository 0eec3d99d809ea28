"""Compares the store with the ledger. It shares no code with the gate."""

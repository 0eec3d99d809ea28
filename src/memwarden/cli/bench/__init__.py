"""The suites of `memwarden bench`. Each module has `register(app)`."""

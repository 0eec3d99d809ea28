"""The suites of `memwarden bench`. cli/app.py lists them."""

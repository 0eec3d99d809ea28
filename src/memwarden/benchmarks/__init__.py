"""Suites that measure the product from outside, through its public tools."""

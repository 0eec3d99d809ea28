"""Guess, from wording alone, whether two texts can both be true."""

"""Run a check in a scratch copy of the tree, with some files replaced."""

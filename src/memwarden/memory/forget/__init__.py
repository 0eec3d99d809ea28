"""Find what a request means, and release, replace or erase it."""

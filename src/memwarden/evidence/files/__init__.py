"""Evidence in files: what may be read, and what it shows."""
